#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace strop::cortex_m {

/// A straight run of instructions, and how often it ran.
struct ExecutedBlock {
  std::int64_t runs = 0;
  std::int64_t jumps = 0;  ///< The runs that did not go on to the following instruction.
  /// A 32-bit instruction has its first halfword on top.
  std::vector<std::uint32_t> instructions;
};

/// All that one call ran.
using Profile = std::vector<ExecutedBlock>;

/// Reads what the plugin wrote: a profile for each call from the harness into the model.
std::vector<Profile> parse_profiles(std::string_view text);

std::int64_t instruction_count(const Profile& profile);

}  // namespace strop::cortex_m
