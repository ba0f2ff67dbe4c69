#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace strop::runs {

enum class Unit { Milliseconds, Bytes, Count };

/// Something that a kernel or a test uses up, so less is better. Only times are noisy.
struct Quantity {
  std::string_view key;  ///< In stored results and in JSON reports.
  std::string_view label;
  Unit unit;
};

inline constexpr Quantity kTime = {"time_ms", "time", Unit::Milliseconds};
inline constexpr Quantity kCpuTime = {"cpu_time_ms", "CPU time", Unit::Milliseconds};
inline constexpr Quantity kInstructions = {"instructions", "instructions", Unit::Count};
inline constexpr Quantity kCycles = {"estimated_cycles", "estimated cycles", Unit::Count};
inline constexpr Quantity kRam = {"ram_bytes", "RAM", Unit::Bytes};
inline constexpr Quantity kArena = {"arena_bytes", "arena", Unit::Bytes};
inline constexpr Quantity kFlash = {"flash_bytes", "flash", Unit::Bytes};
inline constexpr Quantity kRegisters = {"registers", "registers", Unit::Count};
inline constexpr Quantity kSpillStores = {"spill_store_bytes", "spill stores", Unit::Bytes};
inline constexpr Quantity kSpillLoads = {"spill_load_bytes", "spill loads", Unit::Bytes};
inline constexpr Quantity kStackFrame = {"stack_frame_bytes", "stack frame", Unit::Bytes};
inline constexpr Quantity kSharedMemory = {"smem_bytes", "shared memory", Unit::Bytes};
inline constexpr Quantity kDynamicSharedMemory = {"dynamic_smem_bytes", "dynamic shared memory",
                                                  Unit::Bytes};

/// Those that strop's own results hold.
inline constexpr std::array kResultQuantities = {&kTime, &kInstructions, &kCycles,
                                                 &kRam,  &kArena,        &kFlash};

struct Cost {
  const Quantity* quantity = nullptr;
  double value = 0;      ///< The median, where there are several samples.
  double deviation = 0;  ///< The samples' standard deviation.
  int samples = 1;
};

using Costs = std::vector<Cost>;

/// Null if `costs` has none of that quantity.
const Cost* find_cost(const Costs& costs, const Quantity& quantity);

/// One cost for each quantity in `repetitions`, which hold one sample each.
Costs summarize(std::span<const Costs> repetitions);

}  // namespace strop::runs
