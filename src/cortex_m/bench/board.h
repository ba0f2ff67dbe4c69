#pragma once

#include <cstdint>
#include <string_view>

#include "cortex_m/core.h"

namespace strop::cortex_m {

/// The QEMU machine that stands in for a core.
struct Board {
  /// Every board has at least these.
  static constexpr std::int64_t kFlashBytes = (4 << 20) - 1024;
  static constexpr std::int64_t kRamBytes = 16 << 20;

  std::string_view core;
  std::string_view machine;
  std::uint32_t boot_address;  ///< Of the vector table.
  std::uint32_t flash_address;
  std::uint32_t ram_address;
  std::uint32_t counters_address;  ///< A 100 Hz counter, then the fast one.
  int counter_mhz;
};

const Board& board_for(const Core& core);

}  // namespace strop::cortex_m
