#include "formats/tflite/read/variables.h"

#include <algorithm>

#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void require_same_layout(const std::string& name, const TensorType& a, const TensorType& b) {
  require(a.dtype == b.dtype && a.shape == b.shape, "the variable '{}' changes from {} to {}", name,
          to_string(a), to_string(b));
}

}  // namespace

Tensor real_zeros(const TensorType& type) {
  Tensor zeros(type);
  if (!type.is_quantized()) return zeros;
  visit_dtype(type.dtype, [&]<typename T>(T) {
    std::ranges::fill(zeros.mutable_values<T>(), static_cast<T>(type.quantization->zero_point()));
  });
  return zeros;
}

Value& relabel(const Builder& builder, Value& value,
               const std::optional<Quantization>& quantization) {
  if (value.type().quantization == quantization) return value;
  return builder.add(Cast{value.dtype()}, {&value}, quantization);
}

void Variables::set_initial(const std::string& name, Tensor initial) {
  Variable& variable = variables_[name];
  require(variable.latest == nullptr, "the variable '{}' is used before it is initialized", name);
  variable.initial = std::move(initial);
}

Value& Variables::read(const Builder& builder, const std::string& name, const TensorType& type) {
  Variable& variable = variables_[name];
  if (variable.latest == nullptr) {
    const Tensor initial = variable.initial ? *variable.initial : real_zeros(type);
    require_same_layout(name, initial.type(), type);
    variable.state = builder.graph().states().size();
    variable.latest = &builder.graph().add_state(name, initial.with_type(type));
  }
  return relabel(builder, *variable.latest, type.quantization);
}

void Variables::assign(const Builder& builder, const std::string& name, Value& value) {
  Variable& variable = variables_[name];
  variable.latest = &value;
  ++assignment_count_;
  if (!variable.state) return;
  const TensorType& type = builder.graph().states()[*variable.state].current->type();
  require_same_layout(name, type, value.type());
  builder.graph().set_next_state(*variable.state, relabel(builder, value, type.quantization));
}

}  // namespace strop::formats::tflite
