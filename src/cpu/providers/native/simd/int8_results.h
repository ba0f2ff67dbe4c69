#pragma once

// From the sums of a quantized layer to its results.

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_layer.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

HWY_INLINE Ints panel_constant(const Int8Panel& panel, int vector, PanelConstant which) {
  return hn::Load(kInts,
                  panel.constants + std::ptrdiff_t{vector * kPanelConstants + which} * kLanes);
}

/// Requantizes sums that lie in `vector` of the panel.
template <Rounding Mode>
HWY_INLINE Ints scaled(Ints sums, const Int8Panel& panel, int vector) {
  const Ints mantissas = panel_constant(panel, vector, kPanelMantissa);
  const Ints odd_mantissas = panel_constant(panel, vector, kPanelOddMantissa);
  const Ints right_shifts = panel_constant(panel, vector, kPanelRightShift);
  if constexpr (Mode == Rounding::Twice) {
    return requantize(sums,
                      {mantissas, odd_mantissas, panel_constant(panel, vector, kPanelLeftShift),
                       right_shifts, panel_constant(panel, vector, kPanelDroppedBits)});
  }
#if HWY_ARCH_ARM
  Ints high(vqrdmulhq_s32(sums.raw, mantissas.raw));
  if constexpr (Mode == Rounding::OnceBySign) high = hn::Add(high, hn::BroadcastSignBit(high));
  return Ints(vrshlq_s32(high.raw, hn::Neg(right_shifts).raw));
#else
  if constexpr (Mode == Rounding::Once) {
    const Ints high = upper_halves(multiply_wide(sums, mantissas, odd_mantissas));
    return hn::Shr(hn::Add(high, panel_constant(panel, vector, kPanelNudge)), right_shifts);
  }
  const auto [even, odd] = multiply_wide(hn::Add(sums, sums), mantissas, odd_mantissas);
  const Ints high = upper_halves(
      {hn::Add(even, hn::BitCast(kLongs, panel_constant(panel, vector, kPanelEvenNudge))),
       hn::Add(odd, hn::BitCast(kLongs, panel_constant(panel, vector, kPanelOddNudge)))});
  return hn::Shr(hn::Add(high, hn::BroadcastSignBit(sums)), right_shifts);
#endif
}

/// Applies the call's stage to the `steps` of `Pixels` pixels, and stores each pixel's bytes.
template <int Pixels, int Vectors>
HWY_INLINE void store_as_bytes(const Ints (&steps)[Pixels][Vectors], const Int8TileCall& call,
                               const Int8Panel& panel, const TilePixel* pixels) {
  constexpr int kFours = (Pixels * Vectors + 3) / 4;
  Ints in_order[4 * kFours];
  STROP_UNROLL for (int i = 0; i < 4 * kFours; ++i) {
    in_order[i] = steps[i / Vectors % Pixels][i % Vectors];
  }
  UnsignedBytes bytes[kFours];
  narrow_to_bytes(in_order, call.stage, call.results == Factors::SignedBytes, bytes);
  HWY_ALIGN std::uint8_t sorted[4 * kFours * kLanes];
  STROP_UNROLL for (int i = 0; i < kFours; ++i) {
    hn::Store(sort_into_groups<Vectors>(bytes[i]), kUnsignedBytes, sorted + i * 4 * kLanes);
  }

  constexpr hn::FixedTag<std::uint8_t, size_t{Vectors} * kLanes> kPixel;
  auto* output = reinterpret_cast<std::uint8_t*>(call.output + panel.output);
  const std::int64_t channels = panel.channels;
  STROP_UNROLL for (int p = 0; p < Pixels; ++p) {
    store_lanes(kPixel, hn::Load(kPixel, sorted + p * Vectors * kLanes), output + pixels[p].output,
                channels);
  }
}

/// The same for shorts, of one or two vectors.
template <int Pixels, int Vectors>
HWY_INLINE void store_as_shorts(const Ints (&steps)[Pixels][Vectors], const Int8TileCall& call,
                                const Int8Panel& panel, const TilePixel* pixels) {
  constexpr hn::FixedTag<std::int16_t, size_t{Vectors} * kLanes> kPixel;
  const Ints zero_point = splat_int(call.stage.zero_point);
  const auto min = hn::Set(kPixel, static_cast<std::int16_t>(call.stage.min));
  const auto max = hn::Set(kPixel, static_cast<std::int16_t>(call.stage.max));
  std::byte* output = call.output + panel.output;
  const std::int64_t channels = panel.channels;
  STROP_UNROLL for (int p = 0; p < Pixels; ++p) {
    hn::Vec<decltype(kPixel)> stored;
    if constexpr (Vectors == 1) {
      stored = hn::DemoteTo(kPixel, hn::Add(steps[p][0], zero_point));
    } else {
      stored = hn::ReorderDemote2To(kPixel, hn::Add(steps[p][0], zero_point),
                                    hn::Add(steps[p][1], zero_point));
    }
    store_lanes(kPixel, hn::Min(hn::Max(stored, min), max),
                reinterpret_cast<std::int16_t*>(output + pixels[p].output), channels);
  }
}

/// Whether `store_results` can finish a panel of `Vectors`. `finish_sums` can finish any.
template <int Vectors>
HWY_INLINE bool finishes_in_registers(const Int8TileCall& call) {
  return call.rounding <= Rounding::OnceBySign && (Vectors < 4 || call.results != Factors::Shorts);
}

template <Rounding Mode, int Pixels, int Vectors>
HWY_INLINE void scale_all(Ints (&sums)[Pixels][Vectors], const Int8Panel& panel) {
  STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
    STROP_UNROLL for (int p = 0; p < Pixels; ++p) sums[p][v] = scaled<Mode>(sums[p][v], panel, v);
  }
}

/// Requantizes the sums of `Pixels` pixels, and stores them.
template <int Pixels, int Vectors>
HWY_INLINE void store_results(Ints (&sums)[Pixels][Vectors], const Int8TileCall& call,
                              const Int8Panel& panel, const TilePixel* pixels) {
  if (call.rounding == Rounding::Once) {
    scale_all<Rounding::Once>(sums, panel);
  } else {
    scale_all<Rounding::OnceBySign>(sums, panel);
  }
  if constexpr (Vectors < 4) {
    if (call.results == Factors::Shorts) return store_as_shorts(sums, call, panel, pixels);
  }
  store_as_bytes(sums, call, panel, pixels);
}

/// As `store_results`, through memory and for any call.
template <int Pixels, int Vectors>
HWY_INLINE void hand_over_sums(const Ints (*sums)[Vectors], const Int8TileCall& call,
                               const Int8Panel& panel, const TilePixel* pixels) {
  HWY_ALIGN std::int32_t stored[Pixels * Vectors * kLanes];
  STROP_UNROLL for (int i = 0; i < Pixels * Vectors; ++i) {
    hn::Store(sums[i / Vectors][i % Vectors], kInts, stored + i * kLanes);
  }
  finish_sums(call, panel, {pixels, Pixels}, stored);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
