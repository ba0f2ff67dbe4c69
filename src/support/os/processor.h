#pragma once

// What only the system can tell of the CPU.

#include <string>

namespace strop::os {

/// As its maker names it. Empty if the system does not say.
std::string processor_name();

/// Asks to use AMX's tiles, on a CPU that has them.
bool request_amx_tiles();

/// False on all but Arm.
bool has_arm_dot_product();
bool has_arm_int8_matrices();

}  // namespace strop::os
