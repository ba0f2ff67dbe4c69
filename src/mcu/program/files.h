#pragma once

// Puts a program's definitions together into its header and its source.

#include <string>
#include <string_view>

#include "mcu/c/unit.h"
#include "mcu/core.h"
#include "mcu/program/program.h"

namespace strop::mcu {

/// The name in capitals. Fails unless it can start the identifiers and name the files.
std::string macro_prefix_of(std::string_view name);

/// Gives NAME.c and NAME.h to `program`, whose schedule and placements are complete. `unit` holds
/// the steps, and `reset` is the statements that give the state its initial values.
void add_c_files(Program& program, const std::string& name, const CUnit& unit,
                 std::string_view reset);

}  // namespace strop::mcu
