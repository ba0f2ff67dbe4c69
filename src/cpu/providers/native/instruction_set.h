#pragma once

#include <string_view>
#include <vector>

#include "cpu/providers/native/simd/routines.h"

namespace strop::cpu::native {

/// The inner loops, as compiled for one kind of CPU.
struct InstructionSet {
  std::string_view name;
  Routines routines;
};

/// Those that this CPU can run, best first. There may be none.
const std::vector<InstructionSet>& available_instruction_sets();

/// Null if there is none.
const InstructionSet* best_instruction_set();

}  // namespace strop::cpu::native
