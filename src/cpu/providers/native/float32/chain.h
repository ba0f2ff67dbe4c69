#pragma once

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/request.h"

namespace strop::cpu::native {

/// Offers `first` together with a pointwise layer behind it, if there is one. Both get its method.
void offer_chains(const Request& request, const ConvLayer& first);

}  // namespace strop::cpu::native
