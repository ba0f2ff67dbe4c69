#pragma once

#include <vector>

#include "diff/comparison.h"
#include "diff/test_pairing.h"

namespace strop::diff {

/// The command, the machine and the variables, sorted by name. Each difference is listed once.
std::vector<EnvironmentChange> compare_environments(const std::vector<SuitePair>& suites);

}  // namespace strop::diff
