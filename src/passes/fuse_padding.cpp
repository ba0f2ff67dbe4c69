#include <algorithm>

#include "ir/builder.h"
#include "ir/limits.h"
#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "passes/passes.h"

namespace strop::passes {
namespace {

constexpr int kBatchAxis = 0;
constexpr int kChannelAxis = 3;

bool keeps_batch_and_channels(const Node& node) {
  const TensorType& input = node.input(0).type();
  const TensorType& output = node.output().type();
  return input.rank() == 4 && input.elements() > 0 && output.elements() > 0 &&
         input.quantization == output.quantization &&
         input.shape[kBatchAxis] == output.shape[kBatchAxis] &&
         input.shape[kChannelAxis] == output.shape[kChannelAxis];
}

bool has_padding_from(const Window& window, std::int64_t min) {
  return std::ranges::all_of(window, [&](const WindowAxis& axis) {
    return std::min(axis.pad_before, axis.pad_after) >= min &&
           std::max(axis.pad_before, axis.pad_after) <= limits::kMaxWindowValue;
  });
}

// Conv pads with zeros, so it can absorb a zero Pad. A pool cannot: it ignores its padding.
bool absorb_pad(Node& node) {
  const Node* source = produced_by<Pad>(node.input(0));
  if (source == nullptr || !keeps_batch_and_channels(*source)) return false;
  const Pad& pad = source->as<Pad>();
  if (pad.mode != Pad::Mode::Constant || pad.value != 0) return false;

  Conv conv = node.as<Conv>();
  for (size_t i = 0; i < conv.window.size(); ++i) {
    conv.window[i].pad_before += pad.before[i + 1];
    conv.window[i].pad_after += pad.after[i + 1];
  }
  if (!has_padding_from(conv.window, 0)) return false;
  node.set_op(conv);
  node.set_input(0, source->input(0));
  node.add_sources(*source);
  return true;
}

bool is_spatial_crop(const Node& slice) {
  const auto is_dense = [](const Slice::Range& range) { return range.step == 1; };
  return keeps_batch_and_channels(slice) && std::ranges::all_of(slice.as<Slice>().ranges, is_dense);
}

// The layer's operator with the padding that gives only the cropped positions, if there is one.
template <typename Convolution>
std::optional<Op> cropped(const Node& layer, const Slice& crop) {
  constexpr bool kIsTransposed = std::is_same_v<Convolution, ConvTranspose>;
  Convolution op = layer.as<Convolution>();
  for (size_t i = 0; i < op.window.size(); ++i) {
    const Slice::Range& kept = crop.ranges[i + 1];
    const std::int64_t cut_after = layer.output().shape()[i + 1] - kept.start - kept.size;
    const std::int64_t padding_per_cut = kIsTransposed ? 1 : -op.window[i].stride;
    op.window[i].pad_before += kept.start * padding_per_cut;
    op.window[i].pad_after += cut_after * padding_per_cut;
  }
  if (!has_padding_from(op.window, kIsTransposed ? -limits::kMaxWindowValue : 0)) return {};
  return op;
}

// Causal networks pad both ends and then cut off the future.
void absorb_crop(Graph& graph, Node& layer) {
  const Node* slice = consumed_by<Slice>(layer.output());
  if (slice == nullptr || !is_spatial_crop(*slice)) return;
  const Slice& crop = slice->as<Slice>();
  const std::optional<Op> op =
      layer.is<Conv>() ? cropped<Conv>(layer, crop) : cropped<ConvTranspose>(layer, crop);
  if (!op) return;

  Value& result = Builder(graph, layer)
                      .add(*op, {layer.inputs().begin(), layer.inputs().end()},
                           layer.output().type().quantization);
  result.producer()->add_sources(*slice);
  graph.replace_uses(slice->output(), result);
}

}  // namespace

void fuse_padding(Graph& graph) {
  for (Node* node : graph.nodes()) {
    while (node->is<Conv>() && absorb_pad(*node)) {
    }
    if (node->is<Conv>() || node->is<ConvTranspose>()) absorb_crop(graph, *node);
  }
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
