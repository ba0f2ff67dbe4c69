#pragma once

#include "ir/builder.h"
#include "passes/layout/layout.h"

namespace strop::passes {

/// No operator is given more dims than this, unless it had them already.
constexpr size_t kMaxFrameRank = 4;

/// Where a tensor's elements are: in `stored`, in the order that `layout` describes. The shape of
/// `stored` is usually the layout's dims, but any shape of as many elements will do.
struct Placement {
  Value* stored;
  Layout layout;
};

/// A value whose shape is the dims of `wanted`, and which holds the tensor in that layout. Adds a
/// transpose only if the order of the elements changes.
Value& rearrange(const Builder& builder, const Placement& placement, const Layout& wanted);

}  // namespace strop::passes
