#pragma once

#include <cstdint>
#include <vector>

#include "ir/tensor.h"

namespace strop::passes {

using Indices = std::vector<std::int64_t>;

/// The slices of `tensor` at `indices` along `axis`. Per-channel scales go with their channels.
Tensor take(const Tensor& tensor, int axis, const Indices& indices);

}  // namespace strop::passes
