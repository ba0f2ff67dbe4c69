#include "formats/tflite/read/unsigned.h"

#include <algorithm>
#include <array>

#include "ir/ops/front_end.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr auto kOperatorsBlindToSigns = std::to_array<std::string_view>(
    {"CONCATENATION", "EXPAND_DIMS", "RESHAPE", "SLICE", "SQUEEZE", "STRIDED_SLICE"});

}  // namespace

void refuse_unsigned_arithmetic(const Operation& op, std::string_view name) {
  if (name.starts_with("Signal") || std::ranges::count(kOperatorsBlindToSigns, name) > 0) return;
  const auto check = [&](std::int64_t tensor) {
    const fb::ElementType type = op.scope.tensor(tensor).type();
    require(type != fb::ElementType::UINT64 && (type != fb::ElementType::UINT32 || name == "CAST"),
            "it is not supported for tensors of type {}", fb::EnumNameElementType(type));
  };
  for (size_t i = 0; i < op.input_count(); ++i) {
    if (op.has_input(i)) check(op.input_tensor(i));
  }
  for (size_t i = 0; i < op.output_count(); ++i) check(op.output_tensor(i));
}

TensorType port_type_of(const fb::Tensor& tensor) {
  TensorType type = type_of(tensor);
  if (tensor.type() == fb::ElementType::UINT32) type.dtype = DType::Int64;
  return type;
}

Value& across_port(const Builder& builder, Value& value, const fb::Tensor& tensor) {
  return tensor.type() == fb::ElementType::UINT32 ? builder.add(CastUnsigned{}, {&value}) : value;
}

}  // namespace strop::formats::tflite
