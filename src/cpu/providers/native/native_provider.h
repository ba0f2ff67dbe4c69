#pragma once

#include "cpu/providers/native/instruction_set.h"
#include "cpu/providers/provider.h"

namespace strop::cpu {

/// strop's own kernels, for an instruction set that this CPU has. Given null, it declines all.
std::shared_ptr<const Provider> make_native_provider(
    const native::InstructionSet* set = native::best_instruction_set());

}  // namespace strop::cpu
