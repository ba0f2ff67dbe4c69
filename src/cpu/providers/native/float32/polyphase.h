#pragma once

#include <vector>

#include "cpu/providers/native/float32/layer.h"

namespace strop::cpu::native {

/// Along one axis of a transposed convolution, every `stride`-th output uses the same few taps on
/// neighbouring inputs. So each such phase is an ordinary convolution, with no zeros to multiply.
struct Phase {
  struct Tap {
    std::int64_t index;  ///< In the filter.
    std::int64_t input;  ///< What it reads for the phase's first output. May lie outside.
  };

  std::int64_t first_output = 0;
  std::int64_t outputs = 0;
  std::vector<Tap> taps;  ///< By rising input. There may be none.
};

/// Leaves out phases that have no outputs.
std::vector<Phase> phases_of(const LayerAxis& axis);

bool has_phase_without_taps(const LayerAxis& axis);

/// The same axis, with no stride and just the zero padding that its phases read.
LayerAxis padded_for_phases(const LayerAxis& axis);

}  // namespace strop::cpu::native
