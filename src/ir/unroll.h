#pragma once

#include <vector>

#include "ir/graph.h"

namespace strop {

/// What each time step of one layer computes. Values at the same place in two steps do the same
/// job. One that no result depends on has lost its producer.
using UnrolledSteps = std::vector<std::vector<Value*>>;

/// Replaces each `Lstm` and `Gru` with fully connected layers, slices and arithmetic, step by step.
/// The steps share their weights.
std::vector<UnrolledSteps> unroll_recurrent_layers(Graph& graph);

}  // namespace strop
