#include "cortex_m/kernels/kernel.h"

namespace strop::cortex_m {

std::span<const KernelMaker> kernel_makers() { return {}; }

}  // namespace strop::cortex_m
