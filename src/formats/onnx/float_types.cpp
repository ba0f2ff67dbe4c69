#include "formats/onnx/float_types.h"

#include <utility>

#include "formats/lowering/float16.h"
#include "formats/onnx/labels.h"

namespace strop::formats::onnx {
namespace {

constexpr StoredType kFloat32 = {"float32", DType::Float32};

std::optional<StoredType> type_in_attributes(const OnnxNode& node) {
  if (node.op.starts_with(kMlDomain)) return std::nullopt;  // Their tensors are only parameters.
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* tensor = std::get_if<StoredTensor>(&attribute)) return tensor->type;
    const auto* codes = std::get_if<std::vector<std::int64_t>>(&attribute);
    const bool is_type =
        name == "to" || name == "dtype" || name == "output_dtype" || name == "output_datatype";
    if (is_type && codes != nullptr && codes->size() == 1 && codes->front() != 0) {
      return element_type(codes->front());
    }
  }
  return std::nullopt;
}

}  // namespace

void FloatTypes::note(const std::string& name, const StoredType& type) {
  types_[name] = type.dtype == DType::Float32 ? type : StoredType{};
}

StoredType FloatTypes::of(const std::string& name) const {
  const auto found = types_.find(name);
  return found != types_.end() ? found->second : StoredType{};
}

StoredType FloatTypes::of_results(const OnnxNode& node) const {
  if (const std::optional<StoredType> named = type_in_attributes(node)) return *named;
  const bool follows_last_input = node.op == "CastLike" || node.op == "OneHot";
  if (follows_last_input && !node.inputs.empty()) return of(node.inputs.back());
  for (const std::string& input : node.inputs) {
    if (of(input).dtype) return of(input);
  }
  return kFloat32;
}

StoredType FloatTypes::arithmetic_of(const OnnxNode& node) const {
  const StoredType results = of_results(node);
  const StoredType first = node.inputs.empty() ? StoredType{} : of(node.inputs.front());
  const bool gives_float32_or_no_floats = results.is_native() || !results.dtype;
  return first.is_float64() && gives_float32_or_no_floats ? first : results;
}

Term FloatTypes::settle(const OnnxNode& node, Term result) {
  const StoredType type = of_results(node);
  const bool is_computed = result.is_real() && result.value().constant() == nullptr;
  const bool is_cast = node.op == "Cast" || node.op == "CastLike";
  const StoredType from = is_cast ? of(node.inputs.front()) : type;
  const bool has_float16 = type.is_float16() || from.is_float16();
  if (has_float16 && is_computed && !std::exchange(has_warned_, true)) warn_of_float16();
  return between_float_types(result, from, type);
}

}  // namespace strop::formats::onnx
