#include "target/measurement.h"

namespace strop {

double Measurement::milliseconds() const {
  if (const auto* mcu = std::get_if<McuCost>(&cost)) return mcu->estimated_ms();
  if (const auto* npu = std::get_if<NpuCost>(&cost)) return npu->estimated_ms();
  return std::get<HostCost>(cost).median_ms;
}

std::int64_t Measurement::ram_bytes() const {
  if (const auto* mcu = std::get_if<McuCost>(&cost)) return mcu->ram_bytes;
  if (const auto* npu = std::get_if<NpuCost>(&cost)) return npu->ram_bytes;
  return schedule.arena_bytes + schedule.weight_bytes;
}

std::optional<std::int64_t> Measurement::flash_bytes() const {
  if (const auto* mcu = std::get_if<McuCost>(&cost)) return mcu->flash_bytes;
  if (const auto* npu = std::get_if<NpuCost>(&cost)) return npu->flash_bytes;
  return std::nullopt;
}

}  // namespace strop
