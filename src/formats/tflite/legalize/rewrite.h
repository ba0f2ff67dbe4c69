#pragma once

// Legalizing rewrites a graph until each node is one that TFLite has. This file lists the rules,
// and gives them what they share.

#include <string>
#include <vector>

#include "formats/tflite/builtin.h"
#include "formats/tflite/legalize/notes.h"
#include "formats/tflite/writer.h"
#include "ir/term.h"

namespace strop::formats::tflite {

/// A scalar with the element type and quantization of `type`.
Tensor constant_like(const TensorType& type, float real);

/// Whether kernels can turn the bounds of RELU6 and the like into stored elements of `type`.
inline bool can_hold_bounds(const TensorType& type) {
  return !type.is_quantized() || type.quantization->scale() >= kMinKernelScale;
}

/// Whether each element of the result is a stored element of an input, or padding.
bool only_selects(const Node& node);

/// A node on its way to TFLite, and the means to build its replacement.
struct Rewrite {
  Node& node;
  const Builder builder;
  const Dialect& dialect;
  Notes& notes;
  const Emitter emitter = Emitter(builder);

  Value& input(size_t index = 0) const { return node.input(index); }
  const TensorType& output() const { return node.output().type(); }

  /// For formulas: any value, and an input of the node.
  Term term(Value& value) const { return emitter.term(value); }
  Term operand(size_t index = 0) const { return term(input(index)); }

  /// `op` in place of the node's operator, with `data` in place of its first input.
  Value& with_data(Op op, Value& data) const;

  /// The node in float, between `Dequantize` and `Quantize`.
  Value& through_floats() const;

  /// The same, where that rounds otherwise than our integer rule, which the user is told.
  Value& approximated_in_floats() const;

  /// `op` with int8 in place of the node's quantized uint8, which is exact.
  Value& through_int8(const Op& op) const;

  /// The node on integers or bools that are cast to `carrier`, with its result cast back.
  Value& carried_in(DType carrier) const;

  /// The stored elements of `x` under another scale, or under none.
  Value& relabeled(Value& x, std::optional<Quantization> quantization) const;

  /// `x` as [all axes before `first`, those up to `last`, all after].
  Value& as_three_axes(Value& x, int first, int last) const;

  Value& gather(Value& x, int axis, const std::vector<std::int32_t>& positions) const;
};

// The rules. Each returns what replaces the node's output, or null if the node can be written as
// it is. The replacement need only be a step closer: its nodes are legalized in turn.

// These are for nodes of any kind.
Value* narrow_int64(const Rewrite& rewrite);
Value* legalize_fused_activation(const Rewrite& rewrite);
Value* legalize_layer_operands(const Rewrite& rewrite);
Value* legalize_gain(const Rewrite& rewrite);
Value* legalize_rank(const Rewrite& rewrite);
Value* legalize_element_type(const Rewrite& rewrite);

Value* legalize_arg_reduce(const Rewrite& rewrite);
Value* legalize_binary(const Rewrite& rewrite);
Value* legalize_cast(const Rewrite& rewrite);
Value* legalize_clamp(const Rewrite& rewrite);
Value* legalize_concat(const Rewrite& rewrite);
Value* legalize_conv(const Rewrite& rewrite);
Value* legalize_conv_transpose(const Rewrite& rewrite);
Value* legalize_dequantize(const Rewrite& rewrite);
Value* legalize_gather(const Rewrite& rewrite);
Value* legalize_layer_norm(const Rewrite& rewrite);
Value* legalize_non_max_suppression(const Rewrite& rewrite);
Value* legalize_pad(const Rewrite& rewrite);
Value* legalize_pool(const Rewrite& rewrite);
Value* legalize_quantize(const Rewrite& rewrite);
Value* legalize_reduce(const Rewrite& rewrite);
Value* legalize_resize(const Rewrite& rewrite);
Value* legalize_select(const Rewrite& rewrite);
Value* legalize_slice(const Rewrite& rewrite);
Value* legalize_softmax(const Rewrite& rewrite);
Value* legalize_top_k(const Rewrite& rewrite);
Value* legalize_transpose(const Rewrite& rewrite);
Value* legalize_unary(const Rewrite& rewrite);

// For a `Unary` that is not quantized.
Value* legalize_float_function(const Rewrite& rewrite);
Value* legalize_integer_function(const Rewrite& rewrite);

/// The angle of the point (`x`, `y`), in operators that every runtime has.
Term arctangent(Term y, Term x);

// Rewrites that look at more than one node.

/// Before the rules: makes arithmetic give infinities where the model would notice their lack.
void keep_infinities(Graph& graph);

/// Before the rules: gives each `Detect` floats, which are all that TFLite Micro's takes.
void dequantize_for_detectors(Graph& graph);

/// After the rules: copies what LiteRT would overwrite while it is still needed.
void protect_reshaped_values(Graph& graph);

}  // namespace strop::formats::tflite
