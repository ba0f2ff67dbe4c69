#include "reference/reference.h"

#include <array>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/coupling.h"
#include "ir/ops/fourier.h"
#include "ir/ops/front_end.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/scan.h"
#include "ir/ops/selection.h"
#include "ir/ops/svdf.h"
#include "ir/ops/trees.h"
#include "ir/ops/unary.h"
#include "reference/ops/ops.h"
#include "support/error.h"

namespace strop::reference {
namespace {

struct Implementation {
  bool (Node::*matches)() const;
  Kernel (*prepare)(const Node&);
};

constexpr auto kImplementations = std::to_array<Implementation>({
    {&Node::is<ArgReduce>, prepare_arg_reduce},
    {&Node::is<AutoScale>, prepare_auto_scale},
    {&Node::is<Binary>, prepare_binary},
    {&Node::is<Broadcast>, prepare_broadcast},
    {&Node::is<Cast>, prepare_cast},
    {&Node::is<CastUnsigned>, prepare_cast_unsigned},
    {&Node::is<Clamp>, prepare_clamp},
    {&Node::is<Concat>, prepare_concat},
    {&Node::is<Conv>, prepare_conv},
    {&Node::is<ConvTranspose>, prepare_conv_transpose},
    {&Node::is<Dequantize>, prepare_dequantize},
    {&Node::is<Detect>, prepare_detect},
    {&Node::is<Energy>, prepare_energy},
    {&Node::is<Fft>, prepare_fft},
    {&Node::is<FilterBank>, prepare_filter_bank},
    {&Node::is<FixedFft>, prepare_fixed_fft},
    {&Node::is<FixedLog>, prepare_fixed_log},
    {&Node::is<FixedSqrt>, prepare_fixed_sqrt},
    {&Node::is<FixedWindow>, prepare_fixed_window},
    {&Node::is<FullyConnected>, prepare_fully_connected},
    {&Node::is<Gather>, prepare_gather},
    {&Node::is<Gru>, prepare_gru},
    {&Node::is<InverseFft>, prepare_inverse_fft},
    {&Node::is<LayerNorm>, prepare_layer_norm},
    {&Node::is<Lstm>, prepare_lstm},
    {&Node::is<MatMul>, prepare_matmul},
    {&Node::is<NonMaxSuppression>, prepare_non_max_suppression},
    {&Node::is<Pad>, prepare_pad},
    {&Node::is<Pcan>, prepare_pcan},
    {&Node::is<PairwiseCoupling>, prepare_pairwise_coupling},
    {&Node::is<Pool>, prepare_pool},
    {&Node::is<Quantize>, prepare_quantize},
    {&Node::is<Reduce>, prepare_reduce},
    {&Node::is<Reshape>, prepare_reshape},
    {&Node::is<Resize>, prepare_resize},
    {&Node::is<Scan>, prepare_scan},
    {&Node::is<Select>, prepare_select},
    {&Node::is<Slice>, prepare_slice},
    {&Node::is<Softmax>, prepare_softmax},
    {&Node::is<SpectralSubtraction>, prepare_spectral_subtraction},
    {&Node::is<Svdf>, prepare_svdf},
    {&Node::is<TopK>, prepare_top_k},
    {&Node::is<Transpose>, prepare_transpose},
    {&Node::is<TreeEnsemble>, prepare_tree_ensemble},
    {&Node::is<Unary>, prepare_unary},
});

Kernel prepare_or_fail(const Node& node) {
  for (const Implementation& implementation : kImplementations) {
    if ((node.*implementation.matches)()) return implementation.prepare(node);
  }
  fail("this operator is not implemented");
}

}  // namespace

// Asking is trying, so the answer cannot drift from what the kernels do.
std::optional<std::string> why_unsupported(const Node& node) {
  try {
    prepare_or_fail(node);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Kernel prepare(const Node& node) {
  return with_context(describe(node), [&] { return prepare_or_fail(node); });
}

Tensors evaluate(const Node& node, const Tensors& inputs) {
  return with_context(describe(node), [&] {
    require(std::ranges::equal(inputs, node.inputs(), {}, &Tensor::shape, &Value::shape) &&
                std::ranges::equal(inputs, node.inputs(), {}, &Tensor::dtype, &Value::dtype),
            "it was given tensors of other types than it takes");
    const Kernel kernel = prepare_or_fail(node);

    std::vector<const void*> input_data;
    input_data.reserve(inputs.size());
    for (const Tensor& input : inputs) input_data.push_back(input.bytes().data());
    Tensors outputs;
    std::vector<void*> output_data;
    for (const Value* output : node.outputs()) {
      output_data.push_back(outputs.emplace_back(output->type()).mutable_bytes().data());
    }
    kernel(input_data, output_data);
    return outputs;
  });
}

}  // namespace strop::reference
