#pragma once

#include <vector>

#include "diff/comparison.h"

namespace strop::diff {

/// Groups the mismatches whose edits are of the same sorts, however many of each a kernel has,
/// and sets each one's `cause`.
std::vector<Cause> group_by_cause(std::vector<TestDiff>& tests);

}  // namespace strop::diff
