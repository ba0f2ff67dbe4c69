#pragma once

// From the sums of an int8 layer to its bytes.

#include "cpu/providers/native/simd/int8_layer.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

HWY_INLINE Ints panel_constant(const Int8Panel& panel, int vector, PanelConstant which) {
  return hn::Load(kInts,
                  panel.constants + std::ptrdiff_t{vector * kPanelConstants + which} * kLanes);
}

/// The constants of one vector of a panel.
template <Rounding Mode>
class Scaler {
 public:
  HWY_INLINE Scaler(const Int8Panel& panel, int vector)
      : by_{panel_constant(panel, vector, kPanelMantissa),
            panel_constant(panel, vector, kPanelOddMantissa),
            panel_constant(panel, vector, kPanelLeftShift),
            panel_constant(panel, vector, kPanelRightShift),
            panel_constant(panel, vector, kPanelDroppedBits)} {}

  HWY_INLINE Ints operator()(Ints sums) const {
    if constexpr (Mode == Rounding::Twice) return requantize(sums, by_);
    const Ints factors = Mode == Rounding::Once ? sums : hn::Add(sums, sums);
    const Products products = multiply_wide(factors, by_.mantissas, by_.odd_mantissas);
    const Ints high = upper_halves({hn::Add(products.even, hn::BitCast(kLongs, even_nudges())),
                                    hn::Add(products.odd, hn::BitCast(kLongs, odd_nudges()))});
    return hn::Shr(Mode == Rounding::Once ? high : hn::Add(high, hn::BroadcastSignBit(sums)),
                   by_.right_shifts);
  }

 private:
  HWY_INLINE Ints even_nudges() const { return by_.left_shifts; }
  HWY_INLINE Ints odd_nudges() const { return by_.dropped_bits; }

  Multipliers by_;
};

/// Requantizes the sums of `Pixels` pixels, and stores each pixel's bytes.
template <Rounding Mode, int Pixels, int Vectors>
HWY_INLINE void store_results(Ints (&sums)[Pixels][Vectors], const Int8TileCall& call,
                              const Int8Panel& shared, const TilePixel* pixels) {
  const Int8Panel panel = shared;  // Storing bytes could otherwise change any of it.
  arithmetic::OutputStage stage = call.stage;
  std::int8_t* output = call.output + panel.output;
  STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
    const Scaler<Mode> scaled(panel, v);
    STROP_UNROLL for (int p = 0; p < Pixels; ++p) {
      sums[p][v] = scaled(sums[p][v]);
      // Only after a left shift can adding the zero point wrap, as it does in the reference.
      if (Mode == Rounding::Twice) sums[p][v] = hn::Add(sums[p][v], splat_int(stage.zero_point));
    }
  }
  if (Mode == Rounding::Twice) stage.zero_point = 0;
  STROP_UNROLL for (int p = 0; p < Pixels; ++p) {
    store_interleaved(sums[p], stage, output + pixels[p].output, panel.channels);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
