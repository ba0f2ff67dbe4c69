#pragma once

// int8 kernels in C that any compiler takes, shaped for the eight registers of a Cortex-M0+.

#include "cortex_m/kernels/conv_layer.h"

namespace strop::cortex_m {

Offer plain_conv(const std::shared_ptr<const ConvLayer>& layer, const Core& core);
Offer plain_depthwise(const std::shared_ptr<const ConvLayer>& layer, const Core& core);

/// `Add` and `Sub` of two tensors of one shape.
Offer plain_add(const Node& node, const Core& core);

Offer plain_pool(const Node& node, const Core& core);

/// An average over the whole image, which takes in its rows as they come.
Offer plain_global_average(const Node& node, const Core& core);

Offer plain_softmax(const Node& node, const Core& core);

}  // namespace strop::cortex_m
