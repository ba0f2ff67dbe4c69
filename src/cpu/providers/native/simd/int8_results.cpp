// Finishes the sums that a micro-kernel does not finish in its registers.

#include "cpu/providers/native/simd/int8_results.h"

#include <utility>

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Four vectors of shorts narrow to two, whose 128-bit blocks hold the channels in turns.
void store_four_as_shorts(const Ints (&steps)[4], const Int8TileCall& call, const Int8Panel& panel,
                          const TilePixel& pixel) {
  constexpr int kBlock = 8;
  HWY_ALIGN std::int16_t halves[2][2 * kLanes];
  Int8TileCall into_halves = call;
  into_halves.output = reinterpret_cast<std::byte*>(halves);
  const Ints pairs[2][2] = {{steps[0], steps[1]}, {steps[2], steps[3]}};
  const TilePixel places[] = {{0, 0}, {0, sizeof(halves[0])}};
  store_as_shorts(pairs, into_halves, {.channels = 2 * kLanes}, places);

  constexpr hn::FixedTag<std::int16_t, kBlock> kShortsOfBlock;
  auto* output = reinterpret_cast<std::int16_t*>(call.output + panel.output + pixel.output);
  for (std::ptrdiff_t block = 0; block * kBlock < panel.channels; ++block) {
    store_lanes(kShortsOfBlock, hn::Load(kShortsOfBlock, halves[block % 2] + block / 2 * kBlock),
                output + block * kBlock, panel.channels - block * kBlock);
  }
}

template <int Vectors>
HWY_INLINE void store_pixel(const Ints (&steps)[1][Vectors], const Int8TileCall& call,
                            const Int8Panel& panel, const TilePixel& pixel) {
  if (call.results != Factors::Shorts) return store_as_bytes(steps, call, panel, &pixel);
  if constexpr (Vectors == 4) {
    store_four_as_shorts(steps[0], call, panel, pixel);
  } else {
    store_as_shorts(steps, call, panel, &pixel);
  }
}

// Adds one stretch of a wide sum to `total`, and returns the steps if that was the last.
HWY_INLINE Ints add_stretch(Ints sums, const Int8Panel& panel, int vector, std::int64_t* total) {
  constexpr hn::ScalableTag<std::uint64_t> kBits;
  Products products = multiply_wide(sums, panel_constant(panel, vector, kPanelMantissa),
                                    panel_constant(panel, vector, kPanelOddMantissa));
  if (panel.continues) {
    products = {hn::Add(products.even, hn::Load(kLongs, total)),
                hn::Add(products.odd, hn::Load(kLongs, total + kLanes / 2))};
  }
  if (panel.is_continued) {
    hn::Store(products.even, kLongs, total);
    hn::Store(products.odd, kLongs, total + kLanes / 2);
    return sums;
  }
  const auto shifts = hn::BitCast(kBits, panel_constant(panel, vector, kPanelRightShift));
  const Longs even = hn::Shr(
      hn::Add(products.even, hn::BitCast(kLongs, panel_constant(panel, vector, kPanelEvenNudge))),
      hn::BitCast(kLongs, hn::And(shifts, hn::Set(kBits, UINT32_MAX))));
  const Longs odd = hn::Shr(
      hn::Add(products.odd, hn::BitCast(kLongs, panel_constant(panel, vector, kPanelOddNudge))),
      hn::BitCast(kLongs, hn::ShiftRight<32>(shifts)));
  return hn::OddEven(hn::BitCast(kInts, hn::ShiftLeft<32>(odd)), hn::BitCast(kInts, even));
}

template <Rounding Mode, int Vectors>
void finish_pixels(Int8TileCall call, const Int8Panel panel, std::span<const TilePixel> pixels,
                   const std::int32_t* sums) {
  // Only in these can adding the zero point wrap, as it does in the reference.
  constexpr bool kMayWrap = Mode == Rounding::Twice || Mode == Rounding::Wide;
  const Ints zero_point = splat_int(kMayWrap ? std::exchange(call.stage.zero_point, 0) : 0);
  for (const TilePixel& pixel : pixels) {
    Ints steps[1][Vectors];
    STROP_UNROLL for (int v = 0; v < Vectors; ++v, sums += kLanes) {
      Ints& own = steps[0][v];
      if constexpr (Mode == Rounding::Wide) {
        const std::ptrdiff_t vector = (&pixel - call.pixels.data()) * Vectors + v;
        const bool is_whole = !panel.continues && !panel.is_continued;
        own = add_stretch(hn::Load(kInts, sums), panel, v,
                          is_whole ? nullptr : call.totals + vector * kLanes);
      } else {
        own = scaled<Mode>(hn::Load(kInts, sums), panel, v);
      }
      if (kMayWrap) own = hn::Add(own, zero_point);
    }
    if (!panel.is_continued) store_pixel(steps, call, panel, pixel);
  }
}

template <Rounding Mode>
void finish_by(const Int8TileCall& call, const Int8Panel& panel, std::span<const TilePixel> pixels,
               const std::int32_t* sums) {
  if (panel.vectors == 1) return finish_pixels<Mode, 1>(call, panel, pixels, sums);
  if (panel.vectors == 2) return finish_pixels<Mode, 2>(call, panel, pixels, sums);
  finish_pixels<Mode, 4>(call, panel, pixels, sums);
}

}  // namespace

void finish_sums(const Int8TileCall& call, const Int8Panel& panel,
                 std::span<const TilePixel> pixels, const std::int32_t* sums) {
  switch (call.rounding) {
    case Rounding::Once: return finish_by<Rounding::Once>(call, panel, pixels, sums);
    case Rounding::OnceBySign: return finish_by<Rounding::OnceBySign>(call, panel, pixels, sums);
    case Rounding::Twice: return finish_by<Rounding::Twice>(call, panel, pixels, sums);
    case Rounding::Wide: return finish_by<Rounding::Wide>(call, panel, pixels, sums);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
