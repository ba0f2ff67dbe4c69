#pragma once

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/simd/int8_layer.h"
#include "cpu/providers/native/simd/routines.h"

namespace strop::cpu::native {

/// In the unit of `Work::multiply_adds`, with the lanes and products that padding wastes.
double int8_layer_work(const ConvLayer& layer, const Int8Microkernel& microkernel, int lanes);

/// Of those that this CPU has and that can take the layer, the one with the least work.
const Int8Microkernel& choose_microkernel(const ConvLayer& layer, const Routines& routines,
                                          const Settings& settings);

}  // namespace strop::cpu::native
