#include "formats/onnx/call.h"

#include "support/text.h"

namespace strop::formats::onnx {

Call::Call(const OnnxNode& node, std::int64_t opset, std::vector<Value*> inputs,
           const SourceEmitter& emitter, Evaluator& evaluator)
    : node_(node),
      opset_(opset),
      inputs_(std::move(inputs)),
      emitter_(emitter),
      evaluator_(evaluator),
      consumed_inputs_(inputs_.size()) {}

template <typename T>
const T& Call::attribute(std::string_view name) {
  const auto found = node_.attributes.find(name);
  require(found != node_.attributes.end(), "it lacks the attribute '{}'", name);
  consumed_attributes_.emplace(name);
  if (const auto* unreadable = std::get_if<Unreadable>(&found->second)) {
    refuse("{}", unreadable->reason);
  }
  require(std::holds_alternative<T>(found->second), "its attribute '{}' has the wrong type", name);
  return std::get<T>(found->second);
}

template <typename T>
T Call::single(std::string_view name, std::optional<T> fallback) {
  if (fallback && !has(name)) return *fallback;
  const auto& values = attribute<std::vector<T>>(name);
  require(values.size() == 1, "its attribute '{}' is a list", name);
  return values.front();
}

std::optional<Term> Call::optional_input(size_t index) {
  return has_input(index) ? std::optional(input(index)) : std::nullopt;
}

Terms Call::inputs() {
  Terms terms = {input(0)};
  for (size_t index = 1; index < inputs_.size(); ++index) terms.push_back(input(index));
  return terms;
}

Term Call::quantized_input(size_t index) {
  require(has_input(index), "it lacks input {}", index + 1);
  consumed_inputs_[index] = true;
  return emitter_.term(*inputs_[index]);
}

const Tensor& Call::known(size_t index, std::string_view what) {
  return evaluator_.get(input(index).value(), what);
}

Shape Call::known_integers(size_t index, std::string_view what) {
  return evaluator_.get(input(index).cast(DType::Int64).value(), what).to_integers();
}

std::int64_t Call::known_integer(size_t index, std::string_view what) {
  require(input(index).elements() == 1, "its {} is not a single number", what);
  return known_integers(index, what).front();
}

double Call::known_real(size_t index, std::string_view what) {
  require(input(index).elements() == 1, "its {} is not a single number", what);
  if (const auto doubles = emitter_.known_doubles(input(index))) return doubles->values.front();
  if (input(index).is_real()) return known(index, what).to_floats().front();
  return static_cast<double>(known_integer(index, what));
}

std::optional<Shape> Call::integers_or_input(std::string_view name, size_t index) {
  if (has_input(index)) return known_integers(index, name);
  return has(name) ? std::optional(integers(name)) : std::nullopt;
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) {
  return single(name, fallback);
}

float Call::real(std::string_view name, std::optional<float> fallback) {
  return single(name, fallback);
}

std::string Call::text(std::string_view name, std::optional<std::string> fallback) {
  return single(name, std::move(fallback));
}

Shape Call::integers(std::string_view name, std::optional<Shape> fallback) {
  return fallback && !has(name) ? *fallback : attribute<Shape>(name);
}

std::vector<float> Call::reals(std::string_view name) {
  return attribute<std::vector<float>>(name);
}

std::vector<std::string> Call::texts(std::string_view name) {
  return attribute<std::vector<std::string>>(name);
}

const StoredTensor& Call::tensor(std::string_view name) { return attribute<StoredTensor>(name); }

const OnnxGraph& Call::graph(std::string_view name) { return *attribute<Subgraph>(name); }

void Call::expect(std::string_view name, std::int64_t only) {
  if (integer(name, only) != only) refuse("{}={} is not supported", name, integer(name));
}

void Call::expect(std::string_view name, const std::string& only) {
  if (text(name, only) != only) refuse("{}='{}' is not supported", name, text(name));
}

void Call::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) consumed_attributes_.emplace(name);
}

void Call::finish() const {
  std::vector<std::string> left;
  for (const auto& [name, value] : node_.attributes) {
    if (!consumed_attributes_.contains(name)) left.push_back(fmt::format("attribute '{}'", name));
  }
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (has_input(index) && !consumed_inputs_[index]) {
      left.push_back(fmt::format("input {}", index + 1));
    }
  }
  if (!left.empty()) refuse("its {} is not supported", join(left, " and "));
}

}  // namespace strop::formats::onnx
