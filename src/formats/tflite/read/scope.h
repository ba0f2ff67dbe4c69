#pragma once

#include <map>
#include <string>
#include <unordered_map>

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
  Scope(const File& model_file, const fb::Subgraph& translated)
      : file(model_file), subgraph(translated) {}

  const fb::Tensor& tensor(std::int64_t index) const { return tensor_at(subgraph, index); }
  std::string name(std::int64_t index) const;

  /// As it happens to be held. Fails if nothing has computed it.
  Value& value(const Builder& builder, std::int64_t index);
  Value& signed_value(const Builder& builder, std::int64_t index);
  Value& declared_value(const Builder& builder, std::int64_t index);

  /// Null unless `bind` or `value` has given the tensor a value.
  Value* find(std::int64_t index) const;
  void bind(const Builder& builder, std::int64_t index, Value& value);

  const File& file;
  const fb::Subgraph& subgraph;
  bool is_resized = false;      ///< If so, the file's shapes no longer hold.
  bool is_initialized = false;  ///< By CALL_ONCE.
  Variables variables;
  std::map<std::int64_t, std::string> handles;  ///< The variable that each resource tensor names.

 private:
  std::string variable_name(std::int64_t index);

  std::unordered_map<std::int64_t, Value*> values_;
  std::map<std::string, std::int64_t> variable_tensors_;
};

/// Quantized uint8 as int8, and any other type as it is.
TensorType as_signed(TensorType type);

}  // namespace strop::formats::tflite
