#pragma once

#include <initializer_list>
#include <set>

#include "formats/lowering/evaluator.h"
#include "formats/lowering/refusal.h"
#include "formats/lowering/source_emitter.h"
#include "formats/onnx/model.h"

namespace strop::formats::onnx {

/// The inputs and attributes of one node. Those that nothing asks for are refused by `finish`.
class Call {
 public:
  /// `inputs` has null for each that the node leaves out.
  Call(const OnnxNode& node, std::int64_t opset, std::vector<Value*> inputs,
       const SourceEmitter& emitter, Evaluator& evaluator);

  std::int64_t opset() const { return opset_; }
  const SourceEmitter& emitter() const { return emitter_; }
  Evaluator& evaluator() const { return evaluator_; }
  size_t result_count() const { return node_.outputs.size(); }

  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index] != nullptr; }
  Term input(size_t index = 0) { return quantized_input(index).without_scale(); }
  std::optional<Term> optional_input(size_t index);
  Terms inputs();

  /// The inputs as they were given. Asking for these does not count as using them.
  std::span<Value* const> values() const { return inputs_; }

  /// As `input`, but the result of a `QuantizeLinear` keeps its scale.
  Term quantized_input(size_t index);

  /// The elements of an input that must be known while reading. `what` is its name in the schema.
  const Tensor& known(size_t index, std::string_view what);
  Shape known_integers(size_t index, std::string_view what);
  std::int64_t known_integer(size_t index, std::string_view what);
  double known_real(size_t index, std::string_view what);

  /// A list that is an attribute in older opsets and an input in newer ones.
  std::optional<Shape> integers_or_input(std::string_view name, size_t index);

  bool has(std::string_view name) const { return node_.attributes.contains(name); }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback) != 0; }
  float real(std::string_view name, std::optional<float> fallback = {});
  std::string text(std::string_view name, std::optional<std::string> fallback = {});
  Shape integers(std::string_view name, std::optional<Shape> fallback = {});
  std::vector<float> reals(std::string_view name);
  std::vector<std::string> texts(std::string_view name);
  const StoredTensor& tensor(std::string_view name);
  const OnnxGraph& graph(std::string_view name);

  /// Refuses any value but `only`, which is the default.
  void expect(std::string_view name, std::int64_t only);
  void expect(std::string_view name, const std::string& only);

  /// For attributes that have no bearing on the results.
  void ignore(std::initializer_list<std::string_view> names);

  void finish() const;

 private:
  template <typename T>
  const T& attribute(std::string_view name);
  template <typename T>
  T single(std::string_view name, std::optional<T> fallback);

  const OnnxNode& node_;
  std::int64_t opset_;
  std::vector<Value*> inputs_;
  const SourceEmitter& emitter_;
  Evaluator& evaluator_;
  std::vector<bool> consumed_inputs_;
  std::set<std::string, std::less<>> consumed_attributes_;
};

}  // namespace strop::formats::onnx
