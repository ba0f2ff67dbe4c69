#pragma once

#include "cortex_m/plan/search.h"
#include "cortex_m/program.h"

namespace strop::cortex_m {

/// Lays out the arena for steps that cover the network's layers, and writes their C. Adds no
/// advice.
Program write_program(const Network& network, const SearchResult& plan, const Options& options);

}  // namespace strop::cortex_m
