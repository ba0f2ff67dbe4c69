#include "cpu/providers/native/float32/polyphase.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace strop::cpu::native {

std::vector<Phase> phases_of(const LayerAxis& axis) {
  const WindowAxis& window = axis.window;
  std::vector<Phase> phases;
  for (std::int64_t first = 0; first < std::min(window.stride, axis.output); ++first) {
    Phase phase = {first, ceil_div(axis.output - first, window.stride)};
    for (std::int64_t tap = axis.taps - 1; tap >= 0; --tap) {
      const std::int64_t reach = first + window.pad_before - tap * window.dilation;
      if (reach % window.stride == 0) phase.taps.push_back({tap, reach / window.stride});
    }
    phases.push_back(std::move(phase));
  }
  return phases;
}

bool has_phase_without_taps(const LayerAxis& axis) {
  return std::ranges::any_of(phases_of(axis),
                             [](const Phase& phase) { return phase.taps.empty(); });
}

LayerAxis padded_for_phases(const LayerAxis& axis) {
  LayerAxis padded = axis;
  WindowAxis& window = padded.window = {};
  for (const Phase& phase : phases_of(axis)) {
    for (const Phase::Tap& tap : phase.taps) {
      window.pad_before = std::max(window.pad_before, -tap.input);
      window.pad_after = std::max(window.pad_after, tap.input + phase.outputs - axis.input);
    }
  }
  return padded;
}

}  // namespace strop::cpu::native
