#pragma once

#include <cstdint>
#include <vector>

#include "cortex_m/plan/plan.h"
#include "target/measurement.h"

namespace strop::cortex_m {

/// What the calls and saved registers of one layer take, with room to spare.
constexpr std::int64_t kStackBytes = 256;

/// What a build of `steps` will cost. RAM and flash err on the high side, so that a plan that is
/// chosen to fit a budget does fit.
TradeOff estimate(const Network& network, const std::vector<PlannedStep>& steps);

}  // namespace strop::cortex_m
