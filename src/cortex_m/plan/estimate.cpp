#include "cortex_m/plan/estimate.h"

#include <algorithm>
#include <set>

namespace strop::cortex_m {

TradeOff estimate(const Network& network, const std::vector<PlannedStep>& steps) {
  constexpr std::int64_t kEntryAndLibraryBytes = 1536;
  // Compilers keep the pointers of a chain's layers on the stack.
  constexpr std::int64_t kStackBytesPerLayer = 16;
  TradeOff cost = {.estimated_cycles = 1, .flash_bytes = kEntryAndLibraryBytes};
  std::int64_t local_bytes = 0;
  std::set<size_t> written_code;
  std::set<std::pair<int, std::string_view>> written_layers;
  for (const PlannedStep& step : steps) {
    cost.estimated_cycles += std::max<std::int64_t>(step.cycles, 0);
    cost.flash_bytes += step.flash_bytes;
    for (int index = step.segment->first; index <= step.segment->last; ++index) {
      const Layer& layer = network.layers[index];
      const auto& [name, kernel] = step.candidate(network, index);
      local_bytes = std::max(
          local_bytes, kernel.stack_bytes + kStackBytesPerLayer * std::ssize(step.candidates));
      if (!written_layers.emplace(layer.first_identical, name).second) {
        cost.flash_bytes -= kernel.flash_bytes;
        continue;
      }
      for (const auto& [code, bytes] : kernel.shared_bytes) {
        if (!written_code.insert(code).second) cost.flash_bytes -= bytes;
      }
    }
  }
  cost.ram_bytes = lay_out(network, steps).bytes + kStackBytes + local_bytes;
  return cost;
}

}  // namespace strop::cortex_m
