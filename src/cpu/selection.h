#pragma once

#include <vector>

#include "cpu/candidates.h"

namespace strop::cpu {

/// Points into the `Candidates` that it was chosen from.
using Choices = std::vector<const Candidate*>;

/// Covers each node exactly once: with the best-ranked offers, and among those at the least total
/// cost. The choices are in running order. Fails if a node has no offer, or under `--force` no
/// preferred one.
Choices select(const Graph& graph, const Candidates& candidates, const HostOptions& options);

}  // namespace strop::cpu
