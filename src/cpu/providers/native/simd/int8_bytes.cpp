// Functions of one or two bytes, over contiguous runs. The output may be one of the inputs.

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_elementwise.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

constexpr auto kByteLanes = static_cast<std::int64_t>(hn::MaxLanes(kBytes));

HWY_INLINE Shorts splat_pair(std::int32_t first, std::int32_t second) {
  return hn::BitCast(kShorts, splat_int((first & UINT16_MAX) | second << 16));
}

}  // namespace

// The factors have up to 24 bits, so each is taken in two parts that fit 16. The bytes are made
// unsigned, which lets zeros widen them.
void add_linearly(const LinearSumCall& shared) {
  constexpr int kLowBits = 12;
  constexpr std::int32_t kLow = (1 << kLowBits) - 1;
  const auto [sum, lhs, rhs, output, count] = shared;
  const Shorts high = splat_pair(sum.lhs >> kLowBits, sum.rhs >> kLowBits);
  const Shorts low = splat_pair(sum.lhs & kLow, sum.rhs & kLow);

  const Ints offset =
      splat_int(arithmetic::wrap32(sum.offset + INT8_MIN * (std::int64_t{sum.lhs} + sum.rhs)));
  const Ints shift = splat_int(sum.shift);
  const Bytes sign = hn::Set(kBytes, INT8_MIN);
  for (std::int64_t i = 0; i < count; i += kByteLanes) {
    const Bytes bytes[] = {hn::Xor(hn::LoadU(kBytes, lhs + i), sign), hn::Zero(kBytes),
                           hn::Xor(hn::LoadU(kBytes, rhs + i), sign), hn::Zero(kBytes)};
    Ints words[4];
    interleave_bytes(bytes, words);
    STROP_UNROLL for (Ints& word : words) {
      const Shorts pairs = hn::BitCast(kShorts, word);
      const Ints coarse = hn::ShiftLeft<kLowBits>(pair_products(pairs, high));
      word = hn::Shr(hn::Add(hn::Add(coarse, offset), pair_products(pairs, low)), shift);
    }
    UnsignedBytes results[1];
    narrow_to_bytes(words, {0, sum.min, sum.max}, true, results);
    store_lanes(kBytes, hn::BitCast(kBytes, results[0]), output + i, count - i);
  }
}

// A byte shuffle looks up 16 entries, so the table is gone through in 16 parts.
void look_up_bytes(const LookupCall& shared) {
  constexpr int kPart = 16;
  const auto [table, input, output, count] = shared;
  std::int64_t i = 0;
  for (; kByteLanes > kPart && i + kByteLanes <= count; i += kByteLanes) {
    const auto indices = hn::LoadU(kUnsignedBytes, input + i);
    const auto parts = hn::ShiftRight<4>(indices);
    const auto entries = hn::And(indices, hn::Set(kUnsignedBytes, kPart - 1));
    auto found = hn::Zero(kUnsignedBytes);
    STROP_UNROLL for (int part = 0; part < kPart; ++part) {
      const auto own =
          hn::TableLookupBytes(hn::LoadDup128(kUnsignedBytes, table + part * kPart), entries);
      found = hn::IfThenElse(hn::Eq(parts, hn::Set(kUnsignedBytes, part)), own, found);
    }
    hn::StoreU(found, kUnsignedBytes, output + i);
  }
  for (; i < count; ++i) output[i] = table[input[i]];
}

#if HWY_TARGET == HWY_AVX3
void look_up_by_permuting(const LookupCall& shared) {
  const auto [table, input, output, count] = shared;
  __m512i quarters[4];
  STROP_UNROLL for (int i = 0; i < 4; ++i) quarters[i] = _mm512_loadu_si512(table + i * kByteLanes);
  for (std::int64_t i = 0; i < count; i += kByteLanes) {
    const __m512i indices = _mm512_loadu_si512(input + i);
    __m512i lower = indices;
    __m512i upper = indices;
    asm("vpermi2b %2, %1, %0" : "+v"(lower) : "v"(quarters[0]), "v"(quarters[1]));
    asm("vpermi2b %2, %1, %0" : "+v"(upper) : "v"(quarters[2]), "v"(quarters[3]));
    const Bytes found = {_mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), lower, upper)};
    store_lanes(kBytes, found, reinterpret_cast<std::int8_t*>(output + i), count - i);
  }
}
#endif

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
