#pragma once

#include <span>
#include <vector>

#include "cortex_m/plan/plan.h"
#include "target/goal.h"
#include "target/measurement.h"

namespace strop::cortex_m {

struct SearchResult {
  std::vector<PlannedStep> steps;  ///< They point into the segments.
  TradeOff estimate;
  std::vector<TradeOff> trade_offs;  ///< By RAM, ascending.
};

/// Covers the layers with segments and picks their kernels, by estimated cost. Within a budget of
/// RAM or flash, `Goal::Balanced` means the fastest; where nothing fits, the nearest plan is taken.
SearchResult search(const Network& network, std::span<const Segment> segments, Goal goal,
                    const Budget& budget, double clock_mhz);

}  // namespace strop::cortex_m
