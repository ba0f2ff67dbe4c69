#pragma once

// The vocabulary of simd/. Highway's target is fixed for each compilation, and so is the width.

#include <hwy/highway.h>

#include <cstdint>

#include "cpu/providers/native/simd/routines.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define STROP_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
constexpr int kRegisters = HWY_ARCH_X86 && kLanes < 16 ? 16 : 32;

HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, kFloats, to); }

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
