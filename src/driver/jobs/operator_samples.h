#pragma once

#include <vector>

#include "ir/graph.h"

namespace strop::driver {

/// For each operator of the graph, a small graph that holds just that, on float32 where it can.
/// One that takes only integers has a graph for each of their types.
std::vector<Graph> operator_samples();

}  // namespace strop::driver
