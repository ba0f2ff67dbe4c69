#include "cpu/providers/native/simd/int8_results.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

template <Rounding Mode, int Vectors>
void finish_pixels(const Int8TileCall& call, const Int8Panel& panel,
                   std::span<const TilePixel> pixels, const std::int32_t* sums) {
  for (const TilePixel& pixel : pixels) {
    Ints own[1][Vectors];
    STROP_UNROLL for (Ints& vector : own[0]) {
      vector = hn::Load(kInts, sums);
      sums += kLanes;
    }
    store_results<Mode>(own, call, panel, &pixel);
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
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
