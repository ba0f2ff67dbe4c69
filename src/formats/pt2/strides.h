#pragma once

// How PyTorch lays a tensor out in memory, where that shows in results.

#include "formats/pt2/program.h"

namespace strop::formats::pt2 {

/// The axes from the one with the largest stride to the one with the smallest.
Axes memory_order(const TensorMeta& tensor);

/// Whether the elements lie side by side, with the axes in `order`.
bool is_dense(const TensorMeta& tensor, const Axes& order);

/// Whether `reshape`, `contiguous` or `to` gave `result` without copying `source`.
bool shares_memory(const TensorMeta& source, const TensorMeta& result);

/// Where each element lies in a storage of `storage_size` elements. Fails if one is outside it.
std::vector<std::int64_t> storage_positions(const Shape& sizes, const Shape& strides,
                                            std::int64_t offset, std::int64_t storage_size);

}  // namespace strop::formats::pt2
