#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Enough independent chains to hide the multiplier's latency.
constexpr int kChains = kRegisters * 3 / 4;

// `Add(sum, factor)` takes `products` products in each lane.
template <typename Sums, Sums (*Add)(Sums, Sums)>
HWY_INLINE std::int64_t spin(std::int64_t rounds, Sums factor, int products) {
  Sums sums[kChains];
  STROP_UNROLL for (Sums& sum : sums) sum = factor;
  for (std::int64_t round = 0; round < rounds; ++round) {
    STROP_UNROLL for (Sums& sum : sums) {
      keep_in_register(factor);
      sum = Add(sum, factor);
      keep_in_register(sum);
    }
  }
  return rounds * kChains * products * kLanes;
}

HWY_INLINE Vector add_float_squares(Vector sum, Vector factor) {
  return hn::MulAdd(factor, factor, sum);
}

HWY_INLINE Ints add_pair_squares(Ints sum, Ints factor) {
  return add_pair_products(sum, hn::BitCast(kShorts, factor), hn::BitCast(kShorts, factor));
}

#if HWY_TARGET != HWY_SSE4
HWY_INLINE Ints add_byte_squares(Ints sum, Ints factor) {
  return add_byte_products(sum, factor, factor);
}
#endif

}  // namespace

std::int64_t spin_floats(std::int64_t rounds) {
  return spin<Vector, add_float_squares>(rounds, splat(0.5F), 1);
}

std::int64_t spin_int8(std::int64_t rounds) {
  return spin<Ints, add_pair_squares>(rounds, splat_int(1), 2);
}

#if HWY_TARGET != HWY_SSE4
std::int64_t spin_byte_products(std::int64_t rounds) {
  return spin<Ints, add_byte_squares>(rounds, splat_int(1), 4);
}
#endif

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
