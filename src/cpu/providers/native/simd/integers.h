#pragma once

// The vocabulary of the int8 loops: arithmetic/fixed_point.h, a vector at a time.

#include "arithmetic/fixed_point.h"
#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

constexpr hn::ScalableTag<std::int8_t> kBytes;
constexpr hn::ScalableTag<std::int16_t> kShorts;
constexpr hn::ScalableTag<std::int32_t> kInts;
constexpr hn::ScalableTag<std::int64_t> kLongs;
constexpr hn::Rebind<std::int8_t, hn::ScalableTag<std::int16_t>> kBytePerShort;
constexpr hn::Rebind<std::int8_t, hn::ScalableTag<std::int32_t>> kBytePerInt;

using Bytes = hn::Vec<hn::ScalableTag<std::int8_t>>;
using Shorts = hn::Vec<hn::ScalableTag<std::int16_t>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Longs = hn::Vec<hn::ScalableTag<std::int64_t>>;

HWY_INLINE Ints splat_int(std::int32_t value) { return hn::Set(kInts, value); }

HWY_INLINE Ints load_bytes_as_ints(const std::int8_t* from) {
  return hn::PromoteTo(kInts, hn::LoadU(kBytePerInt, from));
}

/// Stores the first `count` lanes, or all if there are fewer.
template <typename Tag>
HWY_INLINE void store_bytes(Tag tag, hn::Vec<Tag> bytes, std::int8_t* to, std::int64_t count) {
  constexpr int kCount = static_cast<int>(hn::MaxLanes(Tag()));
  if (HWY_LIKELY(count >= kCount)) {
    hn::StoreU(bytes, tag, to);
    return;
  }
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(bytes, hn::FirstN(tag, count), tag, to);
#else
  std::int8_t lanes[kCount];
  hn::StoreU(bytes, tag, lanes);
  std::int64_t done = 0;
  STROP_UNROLL for (int piece = kCount / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    __builtin_memcpy(to + done, lanes + done, piece);
    done += piece;
  }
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

#if HWY_ARCH_X86
/// The same on any x86, if no two neighbouring products add up to more than 16 bits hold.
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

/// Applies `stage`, and stores at most `count` bytes.
HWY_INLINE void store_steps(Ints steps, const arithmetic::OutputStage& stage, std::int8_t* to,
                            std::int64_t count) {
  const Ints stored = hn::Add(steps, splat_int(stage.zero_point));
  const Ints clamped = hn::Min(hn::Max(stored, splat_int(stage.min)), splat_int(stage.max));
  store_bytes(kBytePerInt, hn::DemoteTo(kBytePerInt, clamped), to, count);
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

/// Saturates, and joins the two vectors block by block.
HWY_INLINE Bytes narrow_shorts(Shorts a, Shorts b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_packs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_packs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_SSE4
  return {_mm_packs_epi16(a.raw, b.raw)};
#else
  return Bytes(vqmovn_high_s16(vqmovn_s16(a.raw), b.raw));
#endif
}

HWY_INLINE Shorts narrow_steps(Ints a, Ints b, std::int32_t zero_point) {
  return hn::SaturatedAdd(hn::ReorderDemote2To(kShorts, a, b),
                          hn::Set(kShorts, static_cast<std::int16_t>(zero_point)));
}

template <typename Tag>
HWY_INLINE void store_clamped(Tag tag, hn::Vec<Tag> bytes, const arithmetic::OutputStage& stage,
                              std::int8_t* to, std::int64_t count) {
  const auto raised = hn::Max(bytes, hn::Set(tag, static_cast<std::int8_t>(stage.min)));
  store_bytes(tag, hn::Min(raised, hn::Set(tag, static_cast<std::int8_t>(stage.max))), to, count);
}

/// As `store_steps`, for vectors whose channels lie as `channel_in_panel` has them.
template <int Vectors>
HWY_INLINE void store_interleaved(const Ints (&steps)[Vectors],
                                  const arithmetic::OutputStage& stage, std::int8_t* to,
                                  std::int64_t count) {
  if constexpr (Vectors == 1) {
    store_steps(steps[0], stage, to, count);
  } else if constexpr (Vectors == 2) {
    const Shorts stored = narrow_steps(steps[0], steps[1], stage.zero_point);
    store_clamped(kBytePerShort, hn::DemoteTo(kBytePerShort, stored), stage, to, count);
  } else {
    const Bytes stored = narrow_shorts(narrow_steps(steps[0], steps[1], stage.zero_point),
                                       narrow_steps(steps[2], steps[3], stage.zero_point));
    store_clamped(kBytes, stored, stage, to, count);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
