#pragma once

#include <string>

#include "cpu/providers/thread_pool.h"
#include "ir/dtype.h"

namespace strop::cpu {

/// The processor's model name, and the instruction set that native kernels use on it.
std::string cpu_name();

/// Billions of multiply-adds a second that `threads` reach when all operands are in registers.
/// Zero on a CPU that has no native kernels.
double measure_peak_gmacs(DType dtype, ThreadPool& threads);

}  // namespace strop::cpu
