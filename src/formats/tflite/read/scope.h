#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "formats/lowering/evaluator.h"
#include "formats/lowering/unrolling.h"
#include "formats/tflite/read/file.h"
#include "formats/tflite/read/variables.h"
#include "ir/builder.h"

namespace strop::formats::tflite {

/// What each tensor of a subgraph stands for, as far as it has been translated.
///
/// Kernels for quantized uint8 would be twins of those for int8, so such a tensor is held as int8,
/// less 128, wherever an operator computes with it.
class Scope {
 public:
  /// What a subgraph has in common with those that it runs.
  struct Shared {
    explicit Shared(Graph& graph) : lists(graph) {}

    Variables variables;
    std::map<std::string, const fb::Tensor*> variable_tensors;
    std::unordered_map<const Value*, Value*> float_weights;  ///< By the quantized ones.
    TensorLists lists;
    Evaluator evaluator;
    Unrolling unrolling;
    size_t refusal_count = 0;
  };

  Scope(const File& model_file, const fb::Subgraph& translated, Graph& graph)
      : file(model_file), subgraph(translated), shared(std::make_shared<Shared>(graph)) {}

  /// For a subgraph that `caller` runs.
  Scope(const Scope& caller, const fb::Subgraph& translated)
      : file(caller.file),
        subgraph(translated),
        shared(caller.shared),
        is_resized(caller.is_resized) {}

  const fb::Tensor& tensor(std::int64_t index) const { return tensor_at(subgraph, index); }
  std::string name(std::int64_t index) const { return tensor_name(subgraph, index); }
  bool is_list(std::int64_t index) const {
    return tensor(index).type() == fb::ElementType::VARIANT;
  }

  /// As it happens to be held. Fails if nothing has computed it.
  Value& value(const Builder& builder, std::int64_t index);
  Value& signed_value(const Builder& builder, std::int64_t index);
  Value& declared_value(const Builder& builder, std::int64_t index);

  /// Null unless `bind` or `value` has given the tensor a value.
  Value* find(std::int64_t index) const;
  void bind(const Builder& builder, std::int64_t index, Value& value);

  const File& file;
  const fb::Subgraph& subgraph;
  const std::shared_ptr<Shared> shared;
  bool is_resized = false;      ///< If so, the file's shapes no longer hold.
  bool is_initialized = false;  ///< By CALL_ONCE.
  Variables& variables = shared->variables;
  std::map<std::int64_t, std::string> handles;  ///< The variable that each resource tensor names.

 private:
  std::string variable_name(std::int64_t index);

  std::unordered_map<std::int64_t, Value*> values_;
};

/// Quantized uint8 as int8, and any other type as it is.
TensorType as_signed(TensorType type);

}  // namespace strop::formats::tflite
