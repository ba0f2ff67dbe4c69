#include "cpu/providers/xnnpack/operators.h"

#include <algorithm>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"

namespace strop::cpu::xnnpack {
namespace {

struct Definition {
  bool (Node::*applies)() const;
  void (*define)(Subgraph&, const Node&);
};

constexpr Definition kDefinitions[] = {
    {&Node::is<Conv>, define_conv},
    {&Node::is<ConvTranspose>, define_conv_transpose},
    {&Node::is<FullyConnected>, define_fully_connected},
    {&Node::is<MatMul>, define_matmul},
    {&Node::is<Unary>, define_unary},
    {&Node::is<Clamp>, define_clamp},
    {&Node::is<Binary>, define_binary},
    {&Node::is<Quantize>, define_conversion},
    {&Node::is<Dequantize>, define_conversion},
    {&Node::is<Pool>, define_pool},
    {&Node::is<Reduce>, define_reduce},
    {&Node::is<Softmax>, define_softmax},
    {&Node::is<LayerNorm>, define_layer_norm},
    {&Node::is<Transpose>, define_transpose},
    {&Node::is<Slice>, define_slice},
    {&Node::is<Concat>, define_concat},
    {&Node::is<Pad>, define_pad},
    {&Node::is<Resize>, define_resize},
};

}  // namespace

void define_node(Subgraph& subgraph, const Node& node) {
  const auto* definition = std::ranges::find_if(
      kDefinitions, [&](const Definition& candidate) { return (node.*candidate.applies)(); });
  need(definition != std::end(kDefinitions), "XNNPACK has no such operator");
  definition->define(subgraph, node);
}

bool only_moves_elements(const Node& node) {
  return node.is<Transpose>() || node.is<Slice>() || node.is<Concat>() ||
         (node.is<Pad>() && node.as<Pad>().value == 0);
}

}  // namespace strop::cpu::xnnpack
