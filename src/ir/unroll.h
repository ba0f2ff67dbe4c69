#pragma once

#include <vector>

#include "ir/graph.h"

namespace strop {

/// What became of one layer. A value that no result depends on has lost its producer.
struct UnrolledLayer {
  std::vector<Value*> initial_states;
  /// What each time step computes. Values at the same place in two steps do the same job.
  std::vector<std::vector<Value*>> steps;
  Value* joined = nullptr;  ///< The steps' results as one tensor.
};

/// Replaces each `Lstm` and `Gru` with fully connected layers, slices and arithmetic, step by step.
/// The steps share their weights.
std::vector<UnrolledLayer> unroll_recurrent_layers(Graph& graph);

}  // namespace strop
