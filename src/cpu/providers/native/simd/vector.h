#pragma once

// The vocabulary of simd/. Highway's target is fixed for each compilation, and so is the width.

#include <hwy/highway.h>

#include <cstdint>

#include "cpu/providers/native/simd/routines.h"
#include "ir/ops/activation.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled. The sanitizers keep
// them in memory anyway, and would take minutes to instrument all the copies.
#ifdef __SANITIZE_ADDRESS__
#define STROP_UNROLL
#else
#define STROP_UNROLL _Pragma("GCC unroll 32")
#endif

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

/// Hides a vector's contents from the optimizer, so that it neither merges nor drops the work.
template <typename V>
HWY_INLINE void keep_in_register(V& vector) {
#if HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#else
  asm volatile("" : "+w"(vector.raw));
#endif
}

/// Stores fewer lanes than a vector has, and does not touch the rest.
template <typename Tag>
HWY_INLINE void store_first(Tag tag, hn::Vec<Tag> vector, hn::TFromD<Tag>* to, std::int64_t count) {
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(vector, hn::FirstN(tag, count), tag, to);
#else
  constexpr int kCount = static_cast<int>(hn::MaxLanes(Tag()));
  hn::TFromD<Tag> lanes[kCount];
  hn::StoreU(vector, tag, lanes);
  std::int64_t done = 0;
  STROP_UNROLL for (int piece = kCount / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    __builtin_memcpy(to + done, lanes + done, piece * sizeof(*to));
    done += piece;
  }
#endif
}

/// Stores the first `count` lanes, or all if there are fewer.
template <typename Tag>
HWY_INLINE void store_lanes(Tag tag, hn::Vec<Tag> vector, hn::TFromD<Tag>* to, std::int64_t count) {
  if (HWY_LIKELY(count >= static_cast<std::int64_t>(hn::MaxLanes(tag)))) {
    hn::StoreU(vector, tag, to);
  } else {
    store_first(tag, vector, to, count);
  }
}

HWY_INLINE void store_up_to(Vector value, float* to, std::int64_t count) {
  store_lanes(kFloats, value, to, count);
}

/// Interleaving the two halves of the rows, once for each bit of a row's number, transposes them.
template <typename Tag, int Side>
HWY_INLINE void transpose_rows(Tag tag, hn::Vec<Tag> (&rows)[Side]) {
  STROP_UNROLL for (int bit = 1; bit < Side; bit *= 2) {
    hn::Vec<Tag> mixed[Side];
    STROP_UNROLL for (int i = 0; i < Side / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + Side / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + Side / 2]);
    }
    STROP_UNROLL for (int i = 0; i < Side; ++i) rows[i] = mixed[i];
  }
}

// These keep a NaN in `value`, as the reference does. Highway's own would drop it on Arm.
#if HWY_ARCH_ARM
HWY_INLINE Vector at_least(Vector bound, Vector value) {
  return Vector(vmaxq_f32(bound.raw, value.raw));
}
HWY_INLINE Vector at_most(Vector bound, Vector value) {
  return Vector(vminq_f32(bound.raw, value.raw));
}
#else
HWY_INLINE Vector at_least(Vector bound, Vector value) { return hn::Max(bound, value); }
HWY_INLINE Vector at_most(Vector bound, Vector value) { return hn::Min(bound, value); }
#endif

/// NaN if either is.
HWY_INLINE Vector larger(Vector a, Vector b) {
  return hn::IfThenElse(hn::IsNaN(a), a, at_least(a, b));
}

HWY_INLINE Vector clamp(Vector value, float min, float max) {
  return at_most(splat(max), at_least(splat(min), value));
}

/// Skips an infinite bound, since comparing competes with multiplying for the same units.
template <int Count>
HWY_INLINE void clamp_all(Vector (&values)[Count], const Activation& bounds) {
  if (bounds.min > Activation{}.min) {
    const Vector min = splat(bounds.min);
    STROP_UNROLL for (Vector& value : values) value = at_least(min, value);
  }
  if (bounds.max < Activation{}.max) {
    const Vector max = splat(bounds.max);
    STROP_UNROLL for (Vector& value : values) value = at_most(max, value);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
