#include "ir/ops/binary.h"

#include "support/error.h"

namespace strop {
namespace {

void require_same_dtype(const TensorType& a, const TensorType& b) {
  require(a.dtype == b.dtype, "it mixes {} and {} inputs", name_of(a.dtype), name_of(b.dtype));
}

}  // namespace

std::string_view Binary::name() const {
  switch (kind) {
    case Kind::Add: return "Add";
    case Kind::Sub: return "Sub";
    case Kind::Mul: return "Mul";
    case Kind::Div: return "Div";
    case Kind::Min: return "Min";
    case Kind::Max: return "Max";
    case Kind::Pow: return "Pow";
    case Kind::Mod: return "Mod";
    case Kind::FloorMod: return "FloorMod";
    case Kind::SquaredDifference: return "SquaredDifference";
    case Kind::PRelu: return "PRelu";
    case Kind::Atan2: return "Atan2";
    case Kind::Equal: return "Equal";
    case Kind::NotEqual: return "NotEqual";
    case Kind::Less: return "Less";
    case Kind::LessOrEqual: return "LessOrEqual";
    case Kind::Greater: return "Greater";
    case Kind::GreaterOrEqual: return "GreaterOrEqual";
    case Kind::And: return "And";
    case Kind::Or: return "Or";
    case Kind::Xor: return "Xor";
  }
  fail_internally("unknown binary operator");
}

TensorType Binary::infer(TensorTypes inputs) const {
  require_inputs(inputs, 2, 2);
  require_same_dtype(inputs[0], inputs[1]);
  const Shape shape = broadcast_shapes(inputs[0].shape, inputs[1].shape);
  return gives_bool() ? TensorType{DType::Bool, shape} : inputs[0].with_shape(shape);
}

TensorType Select::infer(TensorTypes inputs) const {
  require_inputs(inputs, 3, 3);
  require(inputs[0].dtype == DType::Bool, "its condition is {}, not bool",
          name_of(inputs[0].dtype));
  require_same_dtype(inputs[1], inputs[2]);
  return inputs[1].with_shape(
      broadcast_shapes(inputs[0].shape, broadcast_shapes(inputs[1].shape, inputs[2].shape)));
}

}  // namespace strop
