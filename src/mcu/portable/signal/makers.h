#pragma once

// The kernels for sound, in C.

#include "mcu/kernels/kernel.h"

namespace strop::mcu::signal {

// In float32.
Offer fft(const Node& node, const Core& core);
Offer banded(const Node& node, const Core& core);

// In integers.
Offer fixed_fft(const Node& node, const Core& core);
Offer front_end(const Node& node, const Core& core);
Offer svdf(const Node& node, const Core& core);

}  // namespace strop::mcu::signal
