#pragma once

#include "cpu/candidates.h"
#include "cpu/tuning_cache.h"

namespace strop::cpu {

/// Replaces each offer's estimated cost by the time that it takes alone, from `cache` or else by
/// running it. Those that are estimated to be hopeless beside another are left as they are.
void tune(Candidates& candidates, const HostOptions& options, TuningCache& cache);

}  // namespace strop::cpu
