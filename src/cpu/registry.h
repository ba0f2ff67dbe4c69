#pragma once

#include "cpu/options.h"
#include "cpu/providers/provider.h"

namespace strop::cpu {

/// The providers of this build.
Providers built_in_providers();

/// Fails on options that `providers` cannot meet, such as a name that none of them has.
void check_options(const HostOptions& options, const Providers& providers);

}  // namespace strop::cpu
