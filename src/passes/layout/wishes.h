#pragma once

#include "ir/graph.h"
#include "passes/layout/layout.h"

namespace strop::passes {

/// How `propagate_layouts` treats a node.
enum class Role {
  View,      ///< A reshape or a transpose: only another way to see its input.
  Flexible,  ///< Runs in the layout that costs least.
  Dense,     ///< Fully connected, with constants that can be reordered to suit any order of a row.
  Fixed,     ///< Needs its inputs in the plain layout.
};

Role role_of(const Node& node);

/// For each value's id: the layout in which its first use that cares, however far on, wants it.
std::vector<std::optional<Layout>> find_wishes(const Graph& graph);

}  // namespace strop::passes
