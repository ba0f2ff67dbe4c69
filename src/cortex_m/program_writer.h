#pragma once

#include <string>
#include <vector>

#include "cortex_m/plan/plan.h"
#include "cortex_m/program.h"

namespace strop::cortex_m {

/// Lays out the arena for `steps`, which cover the network's layers, and writes their C. Leaves out
/// what only a search knows: the estimate, the trade-offs and the advice.
Program write_program(const Network& network, const std::vector<PlannedStep>& steps,
                      const Options& options);

}  // namespace strop::cortex_m
