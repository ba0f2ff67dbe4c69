#pragma once

// What `Routines` points to, in the namespace of the instruction set that is being compiled.

#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

std::int64_t spin_floats(std::int64_t rounds);
std::int64_t spin_int8(std::int64_t rounds);

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
