#pragma once

#include <cstdint>

#include "cortex_m/bench/profile.h"
#include "cortex_m/core.h"

namespace strop::cortex_m {

/// Prices each instruction that ran, as if no memory had wait states. An estimate: it leaves out
/// caches, bus contention, unaligned accesses and stalls between dependent instructions.
std::int64_t estimate_cycles(const Profile& profile, const Core& core);

/// From a count alone, by a ratio that is typical of generated code on that core.
std::int64_t estimate_cycles(std::int64_t instructions, const Core& core);

}  // namespace strop::cortex_m
