#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cortex_m/c/unit.h"
#include "cortex_m/core.h"
#include "cortex_m/program.h"

namespace strop::cortex_m {

/// The name in capitals. Fails unless it can start the identifiers and name the files.
std::string macro_prefix_of(std::string_view name);

/// NAME.c and NAME.h for `program`, whose schedule and placements are complete. `unit` holds the
/// steps, and `reset` is the statements that put the state in `int8_t *arena`.
std::vector<OutputFile> c_files(const Program& program, const std::string& name, const Core& core,
                                const CUnit& unit, std::string_view reset);

}  // namespace strop::cortex_m
