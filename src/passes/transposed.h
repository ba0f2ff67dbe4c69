#pragma once

#include "ir/tensor.h"

namespace strop::passes {

/// What the reference's `Transpose` gives, as a deferred tensor and several times sooner.
/// Per-channel scales follow their axis.
Tensor transposed(const Tensor& tensor, const Axes& permutation);

}  // namespace strop::passes
