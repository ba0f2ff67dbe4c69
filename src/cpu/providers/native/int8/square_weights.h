#pragma once

// The weights of a 3x3 int8 layer, as simd/int8_winograd.h takes them.

#include <vector>

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/int8/requantizer.h"
#include "cpu/providers/native/simd/routines.h"

namespace strop::cpu::native {

/// Whether the layer has so few inputs that no weights could make a sum too large.
bool square_sums_surely_fit(const ConvLayer& layer);

/// Whether no input can make a sum too large. This reads all the weights.
bool square_sums_fit(const ConvLayer& layer);

std::vector<Int8Panel> pack_square_panels(const Routines& routines, const ConvLayer& layer,
                                          const Requantizer& requantizer, WeightPool& pool);

}  // namespace strop::cpu::native
