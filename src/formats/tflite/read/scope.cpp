#include "formats/tflite/read/scope.h"

#include "ir/allowance.h"
#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr int kUnsignedOffset = 128;

/// Between uint8 and int8 of the same scale, which is exact.
Value& change_sign(const Builder& builder, Value& value, const TensorType& type) {
  if (value.dtype() == type.dtype) return value;
  if (value.constant() == nullptr) {
    return builder.add(Quantize{type.dtype}, {&value}, type.quantization);
  }
  Tensor flipped = value.constant()->with_type(type.with_shape(value.shape()));
  for (std::byte& element : flipped.mutable_bytes()) element ^= std::byte{kUnsignedOffset};
  return builder.constant(std::move(flipped));
}

}  // namespace

TensorType as_signed(TensorType type) {
  if (type.dtype != DType::UInt8 || !type.is_quantized()) return type;
  type.dtype = DType::Int8;
  for (std::int32_t& zero_point : type.quantization->zero_points) zero_point -= kUnsignedOffset;
  return type;
}

Value& Scope::value(const Builder& builder, std::int64_t index) {
  if (Value* known = find(index)) return *known;
  const fb::Tensor& stored = tensor(index);
  if (stored.is_variable()) return variables.read(builder, variable_name(index), type_of(stored));

  std::optional<Tensor> constant = file.constant(stored);
  if (!constant && type_of(stored).elements() == 0) constant = Tensor(type_of(stored));
  require(constant.has_value(), "the tensor '{}' is used before it is computed", name(index));
  return *(values_[index] = &builder.graph().add_constant(std::move(*constant), name(index)));
}

Value& Scope::signed_value(const Builder& builder, std::int64_t index) {
  Value& held = value(builder, index);
  require(!shared->lists.is_list(held), "it is not supported for a list of tensors");
  return *(values_[index] = &change_sign(builder, held, as_signed(held.type())));
}

Value& Scope::declared_value(const Builder& builder, std::int64_t index) {
  return change_sign(builder, value(builder, index), type_of(tensor(index)));
}

Value* Scope::find(std::int64_t index) const {
  const auto found = values_.find(index);
  return found != values_.end() ? found->second : nullptr;
}

void Scope::bind(const Builder& builder, std::int64_t index, Value& value) {
  values_[index] = &value;
  if (!tensor(index).is_variable()) return;
  variables.assign(builder, variable_name(index), declared_value(builder, index));
}

// Tensors may share a name, also with those of other subgraphs.
std::string Scope::variable_name(std::int64_t index) {
  std::string unique = name(index);
  while (shared->variable_tensors.try_emplace(unique, &tensor(index)).first->second !=
         &tensor(index)) {
    unique += fmt::format("_{}", index);
    Allowance::spend(std::ssize(unique));
  }
  return unique;
}

}  // namespace strop::formats::tflite
