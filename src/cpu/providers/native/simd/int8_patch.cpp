#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_layer.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Writes whole vectors from front to back, so each run mends what the one before it overran.
template <typename Element>
void fill_patch_as(const PatchCall call) {
  constexpr hn::ScalableTag<Element> kElements;
  constexpr auto kCount = static_cast<std::int64_t>(hn::MaxLanes(kElements));
  constexpr bool kIsWide = sizeof(Element) == 2;
  const auto zero_point = hn::Set(kElements, static_cast<Element>(call.zero_point));
  const auto offset =
      kIsWide ? zero_point : hn::Set(kElements, static_cast<Element>(-byte_offset(call.factors)));
  const auto padding = hn::Sub(zero_point, offset);
  const PatchAxis& columns = call.columns;
  const std::int64_t width = columns.before + columns.inside + columns.after;

  auto* row = static_cast<Element*>(call.patch);
  for (std::int64_t y = -call.rows.before; y < call.rows.inside + call.rows.after; ++y) {
    std::int64_t done = 0;
    if (y >= 0 && y < call.rows.inside) {
      const std::int8_t* from = call.input + y * call.input_stride;
      for (std::int64_t i = 0; i < columns.before; i += kCount) {
        hn::StoreU(padding, kElements, row + i);
      }
      for (std::int64_t i = 0; i < columns.inside; i += kCount) {
        Element* to = row + columns.before + i;
        if constexpr (kIsWide) {
          const Shorts stored = hn::PromoteTo(kShorts, hn::LoadU(kBytePerShort, from + i));
          hn::StoreU(hn::Sub(stored, offset), kElements, to);
        } else {
          hn::StoreU(hn::Sub(hn::LoadU(kElements, from + i), offset), kElements, to);
        }
      }
      done = columns.before + columns.inside;
    }
    for (; done < width; done += kCount) hn::StoreU(padding, kElements, row + done);
    row += call.patch_stride;
  }
}

}  // namespace

void fill_patch(const PatchCall& call) {
  if (element_bytes(call.factors) == 1) {
    fill_patch_as<std::int8_t>(call);
  } else {
    fill_patch_as<std::int16_t>(call);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
