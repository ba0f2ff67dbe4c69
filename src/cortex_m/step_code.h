#pragma once

#include <string>

#include "cortex_m/plan/plan.h"

namespace strop::cortex_m {

/// Defines the kernels of step `number`, and returns the statements that run them on `arena`.
std::string write_step(CUnit& unit, const Network& network, const PlannedStep& step, size_t number,
                       const Arena& arena, const Core& core);

}  // namespace strop::cortex_m
