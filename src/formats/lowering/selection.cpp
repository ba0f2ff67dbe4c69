#include "formats/lowering/selection.h"

#include "ir/ops/movement.h"

namespace strop::formats {

Terms top_elements(Term x, const TopK& op) {
  const Term positions = x.apply(op);
  // The positions are in range, so they need none of the tables by which `take_along` checks them.
  const std::int64_t stride = strides_of(x.shape())[op.axis];
  Shape groups = x.shape();
  groups[op.axis] = 1;
  std::vector<std::int64_t> starts(element_count(groups));
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
    starts[i] = i / stride * stride * x.size(op.axis) + i % stride;
  }
  Term offsets = positions * static_cast<double>(stride);
  if (starts.size() > 1) offsets = offsets + x.emitter().integers(groups, starts);
  return {x.flatten().apply(Gather{0, Gather::Negative::OutOfRange}, {offsets}), positions};
}

}  // namespace strop::formats
