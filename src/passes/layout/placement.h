#pragma once

#include "ir/builder.h"
#include "passes/layout/layout.h"

namespace strop::passes {

/// Where a tensor's elements are: in `stored`, in the order that `layout` describes. The shape of
/// `stored` is usually the layout's dims, but any shape of as many elements will do.
struct Placement {
  Value* stored;
  Layout layout;
};

/// A value whose shape is the dims of `wanted`, and which holds the tensor in that layout. Adds a
/// transpose only if the order of the elements changes.
Value& rearrange(const Builder& builder, const Placement& placement, const Layout& wanted);

/// What getting from one to the other costs: 0 for nothing, 1 for a reshape, and more, by its size,
/// for a transpose.
std::int64_t rearranging_cost(const Shape& stored_shape, const Layout& layout,
                              const Layout& wanted);

}  // namespace strop::passes
