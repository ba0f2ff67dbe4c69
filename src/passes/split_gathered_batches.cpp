// A 3-D convolution is read as a `Gather` that repeats each row for every frame that needs it, and
// a 2-D `Conv` over that batch of images. Done a few images at a time, the copy stays small.

#include <algorithm>

#include "ir/builder.h"
#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "passes/passes.h"
#include "support/arithmetic.h"

namespace strop::passes {
namespace {

// Each piece costs code, and on the host a packed copy of the weights.
constexpr std::int64_t kMostBatchPieces = 8;

// Enough pieces to bring the copy down to half of the larger of the layer's input and output.
std::int64_t batch_pieces(const Node& gather, const Node& conv) {
  const std::int64_t copy = gather.output().type().elements();
  const std::int64_t needed =
      std::max(gather.input(0).type().elements(), conv.output().type().elements());
  return copy > needed ? std::min(ceil_div(2 * copy, needed), kMostBatchPieces) : 1;
}

void split_batch(Graph& graph, const Node& gather, Node& conv, std::int64_t pieces) {
  const Builder builder(graph, conv);
  const Tensor& indices = *gather.input(1).constant();
  const std::int64_t images = indices.shape().front();
  const std::int64_t image_bytes = indices.type().bytes() / images;
  const std::int64_t each = ceil_div(images, pieces);

  std::vector<Value*> inputs(conv.inputs().begin(), conv.inputs().end());
  std::vector<Value*> results;
  for (std::int64_t first = 0; first < images; first += each) {
    const std::int64_t count = std::min(each, images - first);
    Value& rows = builder.constant(
        Tensor::copy_of(indices.type().with_shape({count, indices.shape().back()}),
                        indices.bytes().subspan(first * image_bytes, count * image_bytes)));
    inputs.front() = &builder.add(gather.op(), {&gather.input(0), &rows});
    results.push_back(&builder.add(conv.op(), inputs, conv.output().type().quantization));
  }
  graph.replace_uses(conv.output(), builder.concat(results, 0));
}

}  // namespace

void split_gathered_batches(Graph& graph) {
  for (Node* conv : graph.nodes<Conv>()) {
    const Node* gather = produced_by<Gather>(conv->input(0));
    if (gather == nullptr || gather->as<Gather>().axis != 0 ||
        gather->output().sole_consumer() != conv || gather->input(1).constant() == nullptr ||
        gather->input(1).rank() != 2 || gather->input(1).shape().front() < 2) {
      continue;
    }
    const Node* join = consumed_by<Concat>(conv->output());
    const bool is_piece = join != nullptr && join->as<Concat>().axis == 0;
    const std::int64_t pieces = batch_pieces(*gather, *conv);
    if (!is_piece && pieces > 1) split_batch(graph, *gather, *conv, pieces);
  }
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
