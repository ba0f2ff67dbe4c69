#pragma once

#include <string>
#include <string_view>

#include "cortex_m/c/unit.h"
#include "cortex_m/core.h"
#include "cortex_m/program.h"

namespace strop::cortex_m {

/// The name in capitals. Fails unless it can start the identifiers and name the files.
std::string macro_prefix_of(std::string_view name);

/// The interface of `program`, whose schedule and placements are complete.
std::string header_text(const Program& program, std::string_view name, const Core& core,
                        bool has_state);

/// `unit` holds the steps, and `reset` is the statements that put the state in `int8_t *arena`.
std::string source_text(const Program& program, std::string_view name, const Core& core,
                        const CUnit& unit, std::string_view reset);

}  // namespace strop::cortex_m
