#include "cpu/machine.h"

#include <algorithm>

#include "cpu/providers/native/instruction_set.h"
#include "cpu/providers/operator_profiler.h"
#include "support/error.h"
#include "support/os/processor.h"

namespace strop::cpu {
namespace {

std::string model_name() {
  const std::string name = os::processor_name();
  return name.empty() ? "unnamed CPU" : name;
}

}  // namespace

std::string cpu_name() {
  const native::InstructionSet* set = native::best_instruction_set();
  return set != nullptr ? fmt::format("{} ({})", model_name(), set->name) : model_name();
}

double measure_peak_gmacs(DType dtype, ThreadPool& threads) {
  // The best of many short bursts, since some will be interrupted.
  constexpr int kBursts = 40;
  constexpr std::int64_t kRounds = 100'000;
  const native::InstructionSet* set = native::best_instruction_set();
  if (set == nullptr) return 0;
  const auto spin = dtype == DType::Float32 ? set->routines.spin_floats : set->routines.spin_int8;
  double best = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    std::int64_t multiply_adds = 0;
    const Clock::time_point start = Clock::now();
    threads.for_each(threads.count(), [&](std::int64_t task, int /*thread*/) {
      const std::int64_t done = spin(kRounds);
      if (task == 0) multiply_adds = done * threads.count();
    });
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    best = std::max(best, static_cast<double>(multiply_adds) / elapsed.count());
  }
  return best;
}

}  // namespace strop::cpu
