#pragma once

// The first half of making a plan's kernels. Its result is plain data, from which the second half
// loads them in the same way whether it was just made or comes from the cache.

#include <span>

#include "cpu/stages.h"

namespace strop::cpu {

/// Takes the weights from `options.cache` if it has them. Otherwise packs them, by preparing each
/// stage's kernel and dropping it again, and keeps them there.
PackedWeights packed_weights(const Graph& graph, const Candidates& candidates,
                             std::span<const Stage> stages, const HostOptions& options);

}  // namespace strop::cpu
