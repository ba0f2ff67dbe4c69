#pragma once

#include "cortex_m/bench/emulator.h"
#include "cortex_m/program.h"

namespace strop::cortex_m {

/// Puts what was seen of one call, with `Detail::Profiles`, in place of the program's estimates.
Measurement to_measurement(const Program& program, const Image& image, const Emulation& emulation,
                           const Options& options);

}  // namespace strop::cortex_m
