#pragma once

// int8 kernels for the DSP extension, whose SMLAD adds two 16-bit products in one cycle. Their
// inner loops are assembly, because they need every register.

#include "cortex_m/kernels/conv_layer.h"

namespace strop::cortex_m {

Offer smlad_conv(const std::shared_ptr<const ConvLayer>& layer, const Core& core);

/// Winograd's F(2, 3) in exact integers, along rows: two thirds of the multiplications for 8/3 of
/// the weights' flash.
Offer smlad_winograd(const std::shared_ptr<const ConvLayer>& layer, const Core& core);

/// Any window, four channels at a time.
Offer smlad_depthwise(const std::shared_ptr<const ConvLayer>& layer, const Core& core);

/// One channel at a time, with its filter in registers.
Offer smlad_depthwise_3x3(const std::shared_ptr<const ConvLayer>& layer, const Core& core);

Offer smlad_add(const Node& node, const Core& core);
Offer smlad_max_pool(const Node& node, const Core& core);
Offer smlad_global_average(const Node& node, const Core& core);

}  // namespace strop::cortex_m
