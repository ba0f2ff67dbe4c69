#pragma once

// The vocabulary of the int8 and int16 loops: arithmetic/fixed_point.h, a vector at a time.

#include <array>

#include "arithmetic/fixed_point.h"
#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

constexpr hn::ScalableTag<std::int8_t> kBytes;
constexpr hn::ScalableTag<std::uint8_t> kUnsignedBytes;
constexpr hn::ScalableTag<std::int16_t> kShorts;
constexpr hn::ScalableTag<std::int32_t> kInts;
constexpr hn::ScalableTag<std::int64_t> kLongs;
constexpr hn::Rebind<std::int8_t, hn::ScalableTag<std::int16_t>> kBytePerShort;

using Bytes = hn::Vec<hn::ScalableTag<std::int8_t>>;
using UnsignedBytes = hn::Vec<hn::ScalableTag<std::uint8_t>>;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Longs = hn::Vec<hn::ScalableTag<std::int64_t>>;

HWY_INLINE Ints splat_int(std::int32_t value) { return hn::Set(kInts, value); }

/// The four bytes at `from`, in every lane.
HWY_INLINE Ints splat_word(const void* from) {
  std::int32_t word = 0;
  __builtin_memcpy(&word, from, sizeof(word));
  return splat_int(word);
}

template <typename Element>
HWY_INLINE Ints load_as_ints(const Element* from) {
  return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<Element, decltype(kInts)>(), from));
}

/// The lanes from `count` on are those of `filler`.
HWY_INLINE Ints first_ints(Ints ints, std::int64_t count, Ints filler) {
  if (HWY_LIKELY(count >= kLanes)) return ints;
  return hn::IfThenElse(hn::FirstN(kInts, count), ints, filler);
}

/// For floats that an int holds. Highway's own conversion also spends time on the others.
HWY_INLINE Ints truncate_in_range(Vector reals) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_cvttps_epi32(reals.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvttps_epi32(reals.raw)};
#else
  return hn::ConvertTo(kInts, reals);
#endif
}

/// Each lane is the sum of the two products of the shorts that lie in it.
HWY_INLINE Ints pair_products(Shorts a, Shorts b) {
  Ints upper = hn::Zero(kInts);
  const Ints lower = hn::ReorderWidenMulAccumulate(kInts, a, b, hn::Zero(kInts), upper);
  return hn::RearrangeToOddPlusEven(lower, upper);
}

HWY_INLINE Ints add_pair_products(Ints sums, Shorts a, Shorts b) {
  const Ints products = pair_products(a, b);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // GCC would add into the products' register, and copy that back at every step.
  asm("vpaddd %1, %0, %0" : "+v"(sums.raw) : "v"(products.raw));
  return sums;
#else
  return hn::Add(sums, products);
#endif
}

/// The same for shorts that come as words.
HWY_INLINE Ints add_short_products(Ints sums, Ints inputs, Ints weights) {
  return add_pair_products(sums, hn::BitCast(kShorts, inputs), hn::BitCast(kShorts, weights));
}

// The assembler takes Arm's extensions only from Armv8.2 on. A later base must not be lowered.
#ifdef __ARM_FEATURE_DOTPROD
#define STROP_ARM_EXTENSION(name) ".arch_extension " name "\n\t"
#else
#define STROP_ARM_EXTENSION(name) ".arch armv8.2-a+" name "\n\t"
#endif

#if HWY_TARGET != HWY_SSE4
/// The same for four bytes, only on a CPU with `kByteProducts`. On x86 the inputs are unsigned.
/// Highway has no name for it, and in this form it needs no instruction set of its own.
HWY_INLINE Ints add_byte_products(Ints sums, Ints inputs, Ints weights) {
#if HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(inputs.raw), "x"(weights.raw));
#else
  asm(STROP_ARM_EXTENSION("dotprod") "sdot %0.4s, %1.16b, %2.16b"
      : "+w"(sums.raw)
      : "w"(inputs.raw), "w"(weights.raw));
#endif
  return sums;
}
#endif

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// `add_pair_products` in one instruction, which comes with `kByteProducts`.
HWY_INLINE Ints add_fused_pair_products(Ints sums, Ints inputs, Ints weights) {
#if HWY_TARGET == HWY_AVX3
  asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
#else
  asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums.raw) : "x"(inputs.raw), "x"(weights.raw));
#endif
  return sums;
}
#endif

#if HWY_ARCH_X86
/// As `add_byte_products` on any x86, if no two neighbouring products add up to more than 16 bits
/// hold.
HWY_INLINE Ints add_bounded_byte_products(Ints sums, Ints unsigned_bytes, Ints signed_bytes) {
#if HWY_TARGET == HWY_AVX3
  const Shorts pairs = {_mm512_maddubs_epi16(unsigned_bytes.raw, signed_bytes.raw)};
#elif HWY_TARGET == HWY_AVX2
  const Shorts pairs = {_mm256_maddubs_epi16(unsigned_bytes.raw, signed_bytes.raw)};
#else
  const Shorts pairs = {_mm_maddubs_epi16(unsigned_bytes.raw, signed_bytes.raw)};
#endif
  return add_pair_products(sums, pairs, hn::Set(kShorts, 1));
}
#endif

/// The 64-bit products of the even lanes, and of the odd ones.
struct Products {
  Longs even;
  Longs odd;
};

/// The even lanes of `odd_mantissas` hold the odd lanes of `mantissas`.
HWY_INLINE Products multiply_wide(Ints values, Ints mantissas, Ints odd_mantissas) {
  return {hn::MulEven(values, mantissas), hn::MulEven(hn::Shuffle2301(values), odd_mantissas)};
}

/// The upper 32 bits of each product, in its own lane.
HWY_INLINE Ints upper_halves(const Products& products) {
  const Ints even = hn::BitCast(kInts, products.even);
  const Ints odd = hn::BitCast(kInts, products.odd);
#if HWY_TARGET == HWY_AVX3
  constexpr __mmask16 kEvenLanes = 0x5555;
  return {_mm512_mask_shuffle_epi32(odd.raw, kEvenLanes, even.raw, _MM_PERM_CDAB)};
#else
  return hn::OddEven(odd, hn::Shuffle2301(even));
#endif
}

/// A `arithmetic::Multiplier` for each lane. No mantissa is the lowest number.
struct Multipliers {
  Ints mantissas;
  Ints odd_mantissas;
  Ints left_shifts;
  Ints right_shifts;
  Ints dropped_bits;  ///< Those that the right shift drops.
};

HWY_INLINE Multipliers splat_multiplier(arithmetic::Multiplier multiplier) {
  const int right = multiplier.right_shift();
  return {splat_int(multiplier.mantissa), splat_int(multiplier.mantissa),
          splat_int(multiplier.left_shift()), splat_int(right),
          splat_int(static_cast<std::int32_t>((1U << right) - 1))};
}

HWY_INLINE Ints requantize(Ints values, const Multipliers& by) {
  constexpr hn::ScalableTag<std::uint64_t> kBits;
  const Longs half = hn::Set(kLongs, 1 << 30);
  const Products products =
      multiply_wide(hn::Shl(values, by.left_shifts), by.mantissas, by.odd_mantissas);
  const auto even = hn::ShiftRight<31>(hn::BitCast(kBits, hn::Add(products.even, half)));
  const auto odd = hn::ShiftLeft<1>(hn::BitCast(kBits, hn::Add(products.odd, half)));
  const Ints high = hn::OddEven(hn::BitCast(kInts, odd), hn::BitCast(kInts, even));

  const Ints threshold = hn::Sub(hn::ShiftRight<1>(by.dropped_bits), hn::BroadcastSignBit(high));
  const auto rounds_up = hn::Gt(hn::And(high, by.dropped_bits), threshold);
  return hn::Sub(hn::Shr(high, by.right_shifts), hn::VecFromMask(kInts, rounds_up));
}

/// Applies `stage`, and stores at most `count` elements.
template <typename Element>
HWY_INLINE void store_steps(Ints steps, const arithmetic::OutputStage& stage, Element* to,
                            std::int64_t count) {
  constexpr hn::Rebind<Element, decltype(kInts)> kElements;
  const Ints stored = hn::Add(steps, splat_int(stage.zero_point));
  const Ints clamped = hn::Min(hn::Max(stored, splat_int(stage.min)), splat_int(stage.max));
  store_lanes(kElements, hn::DemoteTo(kElements, clamped), to, count);
}

/// Each lane of `words` gets one channel's byte from each of `bytes`. The channels then lie as
/// `channel_in_panel` has them for four vectors.
HWY_INLINE void interleave_bytes(const Bytes (&bytes)[4], Ints (&words)[4]) {
  const Shorts first[] = {hn::BitCast(kShorts, hn::InterleaveLower(kBytes, bytes[0], bytes[1])),
                          hn::BitCast(kShorts, hn::InterleaveUpper(kBytes, bytes[0], bytes[1]))};
  const Shorts second[] = {hn::BitCast(kShorts, hn::InterleaveLower(kBytes, bytes[2], bytes[3])),
                           hn::BitCast(kShorts, hn::InterleaveUpper(kBytes, bytes[2], bytes[3]))};
  STROP_UNROLL for (size_t half = 0; half < 2; ++half) {
    words[2 * half] = hn::BitCast(kInts, hn::InterleaveLower(kShorts, first[half], second[half]));
    words[2 * half + 1] =
        hn::BitCast(kInts, hn::InterleaveUpper(kShorts, first[half], second[half]));
  }
}

/// Saturates to unsigned bytes, and joins the two vectors block by block.
HWY_INLINE UnsignedBytes narrow_shorts(Shorts a, Shorts b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_packus_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_packus_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_SSE4
  return {_mm_packus_epi16(a.raw, b.raw)};
#else
  return UnsignedBytes(vqmovun_high_s16(vqmovun_s16(a.raw), b.raw));
#endif
}

/// Applies an int8 `stage` to each four vectors of `steps`, which undoes `interleave_bytes`. Leaves
/// each byte 128 too large unless `are_signed`. After a ReLU, that takes nothing but narrowing.
template <int Count>
HWY_INLINE void narrow_to_bytes(const Ints (&steps)[4 * Count],
                                const arithmetic::OutputStage& stage, bool are_signed,
                                UnsignedBytes (&bytes)[Count]) {
  Shorts halves[2 * Count];
  STROP_UNROLL for (int i = 0; i < 2 * Count; ++i) {
    halves[i] = hn::ReorderDemote2To(kShorts, steps[2 * i], steps[2 * i + 1]);
  }
  if (stage.zero_point != INT8_MIN) {
    const Shorts zero = hn::Set(kShorts, static_cast<std::int16_t>(stage.zero_point - INT8_MIN));
    STROP_UNROLL for (Shorts& half : halves) half = hn::SaturatedAdd(half, zero);
  }
  STROP_UNROLL for (int i = 0; i < Count; ++i) {
    bytes[i] = narrow_shorts(halves[2 * i], halves[2 * i + 1]);
  }
  if (stage.max - stage.min != UINT8_MAX) {
    const auto min = hn::Set(kUnsignedBytes, static_cast<std::uint8_t>(stage.min - INT8_MIN));
    const auto max = hn::Set(kUnsignedBytes, static_cast<std::uint8_t>(stage.max - INT8_MIN));
    STROP_UNROLL for (UnsignedBytes& own : bytes) own = hn::Min(hn::Max(own, min), max);
  }
  if (are_signed) {
    const auto sign = hn::Set(kUnsignedBytes, -INT8_MIN);
    STROP_UNROLL for (UnsignedBytes& own : bytes) own = hn::Xor(own, sign);
  }
}

/// The bytes that `narrow_to_bytes` made of four vectors, sorted into groups of `Vectors`. Those of
/// a group come out in the order of `channel_in_panel`.
template <int Vectors>
HWY_INLINE UnsignedBytes sort_into_groups(UnsignedBytes bytes) {
  if constexpr (Vectors == 4 || kLanes == 4) return bytes;
  static constexpr auto kSources = [] {
    std::array<std::int32_t, kLanes> sources{};
    for (int word = 0; word < kLanes; ++word) {
      const int vector = word % 4;
      sources[vector / Vectors * Vectors * kLanes / 4 + word / 4 * Vectors + vector % Vectors] =
          word;
    }
    return sources;
  }();
  const auto indices = hn::SetTableIndices(kInts, kSources.data());
  return hn::BitCast(kUnsignedBytes, hn::TableLookupLanes(hn::BitCast(kInts, bytes), indices));
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
