#pragma once

#include <string>
#include <vector>

#include "formats/tflite/writer.h"
#include "ir/builder.h"
#include "ir/ops/binary.h"

namespace strop::formats::tflite {

/// What TFLite Micro's kernels hold to, more strictly than LiteRT's.
constexpr int kMaxKernelRank = 4;

/// A scalar with the element type and quantization of `type`.
Tensor constant_like(const TensorType& type, float real);

/// A node on its way to TFLite, and the means to build its replacement.
struct Rewrite {
  Node& node;
  const Builder builder;
  const Dialect& dialect;
  std::vector<std::string>& notes;

  Value& input(size_t index = 0) const { return node.input(index); }
  const TensorType& output() const { return node.output().type(); }

  /// `op` in place of the node's operator, with `data` in place of its first input.
  Value& with_data(Op op, Value& data) const;

  /// The node in float, between `Dequantize` and `Quantize`.
  Value& through_floats() const;

  /// The same, where that rounds otherwise than our integer rule, which the user is told.
  Value& approximated_in_floats() const;

  Value& unary(Unary::Kind kind, Value& x) const { return builder.add(Unary{kind}, {&x}); }
  Value& binary(Binary::Kind kind, Value& a, Value& b) const {
    return builder.add(Binary{kind}, {&a, &b});
  }

  /// With a constant of the type of `a`.
  Value& binary(Binary::Kind kind, Value& a, float b) const;

  /// `x` as [all axes before `first`, those up to `last`, all after].
  Value& as_three_axes(Value& x, int first, int last) const;

  Value& gather(Value& x, int axis, const std::vector<std::int32_t>& positions) const;
};

// The rules. Each returns what replaces the node's output, or null if the node can be written as
// it is. The replacement need only be a step closer: its nodes are lowered in turn.

Value* lower_fused_activation(const Rewrite& rewrite);

Value* lower_arg_reduce(const Rewrite& rewrite);
Value* lower_binary(const Rewrite& rewrite);
Value* lower_cast(const Rewrite& rewrite);
Value* lower_clamp(const Rewrite& rewrite);
Value* lower_concat(const Rewrite& rewrite);
Value* lower_conv(const Rewrite& rewrite);
Value* lower_conv_transpose(const Rewrite& rewrite);
Value* lower_gather(const Rewrite& rewrite);
Value* lower_layer_norm(const Rewrite& rewrite);
Value* lower_pad(const Rewrite& rewrite);
Value* lower_pool(const Rewrite& rewrite);
Value* lower_reduce(const Rewrite& rewrite);
Value* lower_resize(const Rewrite& rewrite);
Value* lower_slice(const Rewrite& rewrite);
Value* lower_softmax(const Rewrite& rewrite);
Value* lower_transpose(const Rewrite& rewrite);
Value* lower_unary(const Rewrite& rewrite);

// For a `Unary` that is not quantized.
Value* lower_float_function(const Rewrite& rewrite);
Value* lower_integer_function(const Rewrite& rewrite);

}  // namespace strop::formats::tflite
