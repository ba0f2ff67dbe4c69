#pragma once

#include <string>

#include "cortex_m/plan/plan.h"

namespace strop::cortex_m {

/// Defines a step's kernels in `unit`, and returns the statements that run them on `int8_t *arena`.
std::string write_step(CUnit& unit, const Network& network, const PlannedStep& step,
                       const Arena& arena, const Core& core);

}  // namespace strop::cortex_m
