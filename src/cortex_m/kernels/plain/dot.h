#pragma once

#include <cstdint>
#include <string>

#include "cortex_m/c/unit.h"

namespace strop::cortex_m {

/// As many sums as Thumb-1 has registers for.
constexpr std::int64_t kMostLanes = 4;

/// `void f(const int8_t *patch, const uint8_t *weights, uint32_t *sums)`: the products of `size`
/// bytes with each of `lanes` interleaved filters. It is C, and for ARMv6-M the same in assembly,
/// because compilers spill the sums there.
std::string define_dot(CUnit& unit, std::int64_t lanes, std::int64_t size);

}  // namespace strop::cortex_m
