#pragma once

#include "passes/layout/placement.h"
#include "passes/layout/wishes.h"

namespace strop::passes {

struct DensePlan {
  Value* data;    ///< What the layer should read.
  Layout result;  ///< The layout that its result then has.
};

/// Reorders the constants of a `FullyConnected` so that, where possible, it takes `input` as it
/// lies and gives its result as wished. `is_in_head` says that no convolution or pool comes after
/// it.
DensePlan adapt_dense_layer(Graph& graph, Node& layer, const Placement& input,
                            const std::optional<Wish>& wish, bool is_in_head);

}  // namespace strop::passes
