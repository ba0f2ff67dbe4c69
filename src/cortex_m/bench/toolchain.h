#pragma once

#include <string>
#include <vector>

#include "cortex_m/core.h"

namespace strop::cortex_m {

/// The outside programs that build firmware for one core, as command lines to append to.
struct Toolchain {
  std::vector<std::string> compile_model;
  std::vector<std::string> gcc;  ///< Compiles the harness, and links.
  std::string list_symbols;
  std::string description;  ///< Of the model's compiler: "gcc 12.2.1 -O2".
};

/// gcc, or for Helium clang-19 where it is installed. The environment's `STROP_ARM_CC` names
/// another gcc or clang for the model. Fails, saying what to install, if a program is missing.
Toolchain find_toolchain(const Core& core, const std::string& optimization);

}  // namespace strop::cortex_m
