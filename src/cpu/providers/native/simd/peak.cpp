#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Enough independent chains to hide the multiplier's latency.
constexpr int kChains = kRegisters * 3 / 4;

// Hides a vector's contents from the optimizer, so that it neither merges nor drops the work.
template <typename V>
HWY_INLINE void keep_in_register(V& vector) {
#if HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#else
  asm volatile("" : "+w"(vector.raw));
#endif
}

}  // namespace

std::int64_t spin_floats(std::int64_t rounds) {
  Vector factor = splat(0.5F);
  Vector sums[kChains];
  STROP_UNROLL for (Vector& sum : sums) sum = factor;
  for (std::int64_t round = 0; round < rounds; ++round) {
    STROP_UNROLL for (Vector& sum : sums) {
      keep_in_register(factor);
      sum = hn::MulAdd(factor, factor, sum);
      keep_in_register(sum);
    }
  }
  return rounds * kChains * kLanes;
}

// Exact int8 products are taken in pairs of int16.
std::int64_t spin_int8(std::int64_t rounds) {
  constexpr hn::ScalableTag<std::int16_t> kShorts;
  constexpr hn::ScalableTag<std::int32_t> kSums;
  auto factor = hn::Set(kShorts, 1);
  auto spare = hn::Zero(kSums);
  decltype(spare) sums[kChains];
  STROP_UNROLL for (auto& sum : sums) sum = spare;
  for (std::int64_t round = 0; round < rounds; ++round) {
    STROP_UNROLL for (auto& sum : sums) {
      keep_in_register(factor);
      spare = hn::Zero(kSums);
      sum = hn::ReorderWidenMulAccumulate(kSums, factor, factor, sum, spare);
      keep_in_register(sum);
      if (!HWY_ARCH_X86) keep_in_register(spare);
    }
  }
  return rounds * kChains * 2 * kLanes;
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
