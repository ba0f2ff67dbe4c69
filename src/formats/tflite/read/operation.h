#pragma once

#include <vector>

#include "formats/tflite/read/scope.h"
#include "ir/ops/activation.h"

namespace strop::formats::tflite {

/// One operator of the file while it is translated. Whatever fails makes it `Unsupported`.
class Operation {
 public:
  Operation(Scope& enclosing, const fb::Operator& translated, Graph& graph, const Origin& origin);

  /// The operator's options, or their defaults if it has none.
  template <typename Options>
  typename Options::NativeTableType options() const {
    typename Options::NativeTableType unpacked;
    if (stored.options_type() == fb::OptionsTraits<Options>::enum_value && stored.options()) {
      static_cast<const Options*>(stored.options())->UnPackTo(&unpacked);
    }
    return unpacked;
  }

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index] != -1; }

  /// Indices into the subgraph's tensors.
  std::int64_t input_tensor(size_t index) const;
  std::int64_t output_tensor(size_t index = 0) const;

  /// Never quantized uint8: see `Scope`.
  Value& input(size_t index) const;
  std::vector<Value*> inputs() const;

  /// As the file declares an input. Some of LiteRT's kernels for uint8 round in their own way.
  bool is_uint8(size_t index) const;

  /// A complex tensor is held as floats, with a last axis for its two parts. `input` refuses it.
  bool is_complex(size_t index) const;
  Value& complex_input(size_t index) const;
  void set_complex_output(Value& parts) const;

  /// An input that holds sizes or axes, which must be known by now.
  std::vector<std::int64_t> integers(size_t index) const;
  std::int64_t integer(size_t index) const;

  /// As the file declares it, but for uint8. The shape may be only a suggestion.
  TensorType output_type(size_t index = 0) const;

  /// The output's shape: the value of input `index` or, where that arrives only at run time, the
  /// fixed shape that the file declares, which is what TFLite Micro goes by.
  Shape output_shape_from(size_t index) const;

  /// Adds the node that computes the only output, under that output's quantization.
  void compute(Op op, const std::vector<Value*>& operands) const;

  /// Makes the stored elements of `value` an output.
  void set_output(Value& value, size_t index = 0) const;

  /// The same, for a value that has the declared type, even if that is uint8.
  void bind_output(Value& value, size_t index = 0) const;

  Scope& scope;
  const fb::Operator& stored;
  const Builder builder;
  const Builder
      preparation;  ///< For nodes that only ready an input, and leave the name to the main one.

 private:
  void check_shape(const Value& value, size_t index) const;

  std::vector<std::int64_t> inputs_;
  std::vector<std::int64_t> outputs_;
};

Activation fused_activation(fb::Activation activation);

}  // namespace strop::formats::tflite
