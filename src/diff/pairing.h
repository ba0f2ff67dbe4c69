#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "diff/sequence.h"

namespace strop::diff {

/// Two positions, or one for an item that was added or removed.
using Pairing = Sides<std::optional<size_t>>;

/// How alike the items at two positions are: 0 or more.
using Likeness = std::function<double(Match)>;

/// Whether an item that only moved is still the same item.
enum class Order { Matters, Free };

/// Pairs items with equal fingerprints, then those between them by likeness. Every item is in one
/// pairing, and they follow the order of `after`.
std::vector<Pairing> pair_items(const Keys& before, const Keys& after, const Likeness& likeness,
                                Order order);

}  // namespace strop::diff
