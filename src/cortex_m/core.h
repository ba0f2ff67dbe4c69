#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strop::cortex_m {

/// The widest arithmetic that kernels may use. Each includes those before it.
enum class InstructionSet {
  Plain,   ///< Only what C says.
  Dsp,     ///< SMLAD and its relatives: two 16-bit products at once.
  Helium,  ///< The M-profile vector extension: 16 bytes at once.
};

/// "plain", "dsp" or "helium".
std::string_view name_of(InstructionSet instruction_set);

/// One of the Cortex-M targets.
struct Core {
  std::string_view name;  ///< "cortex-m4".
  InstructionSet instruction_set;
  bool has_unaligned_access;
  double usual_clock_mhz;
  double peak_macs_per_cycle;  ///< On int8, by the best instruction that it has.
  /// Selects the core and its float ABI, for gcc and clang alike.
  std::vector<std::string> compiler_flags;
};

std::span<const Core> all_cores();

/// Fails, listing the real ones, if there is none of that name.
const Core& find_core(std::string_view name);

}  // namespace strop::cortex_m
