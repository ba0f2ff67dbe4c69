#include "passes/pipeline.h"

#include "ir/verify.h"
#include "passes/passes.h"

namespace strop::passes {
namespace {

void clean_up(Graph& graph) {
  // Before folding, which would transpose weights twice and write out what is only broadcast.
  matmul_to_fully_connected(graph);
  simplify(graph);
  fold_constants(graph);
  simplify(graph);
  merge_duplicates(graph);
}

}  // namespace

void optimize(Graph& graph) {
  graph.remove_dead_nodes();
  lift_1d_to_2d(graph);
  clean_up(graph);

  // Before any fusion, which would take these patterns apart.
  recognize_activations(graph);
  recognize_layer_norm(graph);
  drop_attention_guard(graph);

  // Only this makes layers the neighbours of what they can absorb.
  propagate_layouts(graph);
  clean_up(graph);

  fuse_padding(graph);
  fold_scale_and_shift(graph);
  fuse_activations(graph);
  fuse_padding(graph);  // Again, for a crop that stood behind a batch norm or an activation.

  // In this order one round is enough: folding makes channels dead, but removal makes none
  // constant.
  fold_constant_channels(graph);
  remove_dead_channels(graph);

  verify(graph);
}

}  // namespace strop::passes
