#include "passes/pipeline.h"

#include "ir/ops/fourier.h"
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

void optimize_for(Graph& graph, Wants wants) {
  graph.remove_dead_nodes();
  if (!wants.ffts) expand_ffts(graph, is_fft);
  lift_1d_to_2d(graph);
  join_overwrites(graph);  // Before folding, which would write out each version that is constant.
  clean_up(graph);

  // Once weights and windows are constants, and before a layer absorbs anything.
  if (expand_ffts(graph, has_run_time_window)) {
    lift_1d_to_2d(graph);
    clean_up(graph);
  }
  if (wants.ffts && recognize_ffts(graph)) simplify(graph);
  fuse_framing(graph);
  fuse_power(graph);

  split_states(graph);
  split_computed_biases(graph);

  // Before any fusion, which would take these patterns apart.
  if ((wants.cells || wants.loops) && recognize_recurrent_cells(graph, wants.cells))
    clean_up(graph);
  recognize_activations(graph);
  recognize_layer_norm(graph);
  drop_attention_guard(graph);

  // Only this makes layers the neighbours of what they can absorb.
  propagate_layouts(graph);
  clean_up(graph);
  keep_states_in_layout(graph);

  fuse_padding(graph);
  fold_scale_and_shift(graph);
  fuse_activations(graph);
  fuse_padding(graph);  // Again, for a crop that stood behind a batch norm or an activation.

  // In this order one round is enough: folding makes channels dead, but removal makes none
  // constant.
  fold_constant_channels(graph);
  remove_dead_channels(graph);

  // Last, since it puts a `Concat` between a layer and whatever that could absorb.
  split_gathered_batches(graph);

  verify(graph);
}

void optimize(Graph& graph) { optimize_for(graph, {}); }

}  // namespace strop::passes
