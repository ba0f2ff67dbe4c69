#pragma once

#include <array>

#include "formats/lowering/operator_table.h"
#include "formats/onnx/call.h"
#include "ir/ops/pool.h"

namespace strop::formats::onnx {

struct OnnxOperator {
  std::string_view name;
  Lowering<Call> lower;
};

using OnnxFamily = std::span<const OnnxOperator>;

OnnxFamily activation_operators();
OnnxFamily arithmetic_operators();
OnnxFamily attention_operators();
OnnxFamily bit_operators();
OnnxFamily creation_operators();
OnnxFamily fused_operators();
OnnxFamily indexing_operators();
OnnxFamily layer_operators();
OnnxFamily loss_operators();
OnnxFamily ml_feature_operators();
OnnxFamily ml_linear_operators();
OnnxFamily ml_tree_operators();
OnnxFamily normalization_operators();
OnnxFamily pooling_operators();
OnnxFamily qlinear_operators();
OnnxFamily quantization_operators();
OnnxFamily rearranging_operators();
OnnxFamily recurrent_operators();
OnnxFamily reduction_operators();
OnnxFamily resizing_operators();
OnnxFamily selection_operators();
OnnxFamily signal_operators();

const OperatorTable<OnnxOperator>& onnx_operators();

/// 0, 1, and so on: what an `axes` that is left out stands for.
Shape first_axes(std::int64_t count);

/// A convolution with the attributes of `call`, which the quantized ones share with `Conv`.
Term convolve_as_told(Call& call, Term data, Term weights, std::optional<Term> bias);

/// The kernel and window in the attributes of `call`, for pooling `data`.
Pool pool_as_told(Call& call, Term data, Pool::Kind kind);

Term gemm(Call& call);

/// Before opset 13, a softmax works on all axes from `axis` on, taken as one.
Term softmax_in_opset(Term x, std::int64_t axis, std::int64_t opset);

/// Lowers an operator that is `Formula` of its one input.
template <Term (*Formula)(Term)>
Term formula(Call& call) {
  return Formula(call.input());
}

template <Unary::Kind Kind>
Term unary(Call& call) {
  return call.input().apply(Kind);
}

}  // namespace strop::formats::onnx
