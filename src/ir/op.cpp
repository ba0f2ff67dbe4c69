#include "ir/op.h"

#include "support/error.h"

namespace strop {

void require_inputs(TensorTypes inputs, size_t min, size_t max) {
  require(inputs.size() >= min, "it needs at least {} inputs, but has {}", min, inputs.size());
  require(inputs.size() <= max, "it takes at most {} inputs, but has {}", max, inputs.size());
}

void require_axes(const Axes& axes, int rank) {
  int previous = -1;
  for (const int axis : axes) {
    if (axis <= previous || axis >= rank) {
      fail("the axes {} do not fit a tensor of rank {}", to_string(axes), rank);
    }
    previous = axis;
  }
}

}  // namespace strop
