#pragma once

// What the int8 `Add` and `Sub` kernels of all cores share.

#include <cstdint>
#include <optional>

#include "arithmetic/linear_sum.h"
#include "mcu/kernels/kernel.h"

namespace strop::mcu {

/// Whether `node` is an `Add` or a `Sub` of quantized int8.
bool adds_int8(const Node& node);

/// Whether its two inputs also have the output's size.
bool is_int8_sum(const Node& node);

/// A kernel of `lhs` and `rhs` for a node that `is_int8_sum`, without its variant and writer.
Kernel sum_kernel(const Node& node, std::int64_t element_cycles, std::int64_t code_bytes);

using arithmetic::fit_linear_sum;
using arithmetic::LinearSum;

/// In C, of `a` and `b`.
std::string expression_of(CUnit& unit, const LinearSum& linear);

}  // namespace strop::mcu
