#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Enough independent chains to hide the multiplier's latency.
constexpr int kChains = kRegisters * 3 / 4;

template <int Products>
std::int64_t spin_integers(std::int64_t rounds) {
  Ints factor = splat_int(1);
  Ints sums[kChains];
  STROP_UNROLL for (Ints& sum : sums) sum = factor;
  for (std::int64_t round = 0; round < rounds; ++round) {
    STROP_UNROLL for (Ints& sum : sums) {
      keep_in_register(factor);
      if constexpr (Products == 2) {
        sum = add_pair_products(sum, hn::BitCast(kShorts, factor), hn::BitCast(kShorts, factor));
      } else {
#if HWY_TARGET == HWY_AVX3
        sum = add_byte_products(sum, factor, factor);
#endif
      }
      keep_in_register(sum);
    }
  }
  return rounds * kChains * Products * kLanes;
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

std::int64_t spin_int8(std::int64_t rounds) {
  return has_byte_products() ? spin_integers<4>(rounds) : spin_integers<2>(rounds);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
