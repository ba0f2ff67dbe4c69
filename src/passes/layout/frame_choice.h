#pragma once

#include <span>

#include "passes/layout/placement.h"
#include "passes/layout/wishes.h"

namespace strop::passes {

/// The frame in which a flexible node needs the least rearranging, of its inputs now and of its
/// result later. `inputs` are its data inputs, with the frame's rank. `follows_layer` says whether
/// any layer comes before the node.
Layout cheapest_frame(const Node& node, std::span<const Placement> inputs,
                      const std::optional<Wish>& wish, bool follows_layer);

}  // namespace strop::passes
