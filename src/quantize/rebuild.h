#pragma once

#include <unordered_map>

#include "quantize/scales.h"

namespace strop::quantize {

struct Rebuilt {
  Graph graph;
  /// For each node of the float graph that takes floats. It has the same inputs in the same order,
  /// and maybe a bias after them.
  std::unordered_map<const Node*, const Node*> counterparts;
};

/// The graph in the chosen precisions, with conversions where they meet.
Rebuilt rebuild(const Graph& graph, const Calibration& calibration, const Precisions& precisions,
                const Scales& scales);

}  // namespace strop::quantize
