#pragma once

#include <cstdint>
#include <string>

#include "cortex_m/c/unit.h"
#include "cortex_m/core.h"

namespace strop::cortex_m {

/// `void f(void *to, const void *from, int bytes)`, for at least one byte at any alignment. The two
/// may overlap if `to` comes first, where small C libraries would go byte by byte.
std::string define_forward_copy(CUnit& unit, InstructionSet instruction_set);

std::int64_t forward_copy_cycles(std::int64_t bytes, InstructionSet instruction_set);

}  // namespace strop::cortex_m
