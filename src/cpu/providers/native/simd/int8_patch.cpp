#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_layer.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Writes whole vectors from front to back, so each run mends what the one before it overran.
template <typename Stored, typename Element>
void fill_patch_as(const PatchCall call) {
  constexpr hn::ScalableTag<Element> kElements;
  constexpr auto kCount = static_cast<std::int64_t>(hn::MaxLanes(kElements));
  const auto offset = hn::Set(kElements, static_cast<Element>(call.offset));
  const auto padding = hn::Set(kElements, static_cast<Element>(call.zero_point + call.offset));
  const PatchAxis& columns = call.columns;
  const std::int64_t width = columns.before + columns.inside + columns.after;

  auto* row = reinterpret_cast<Element*>(call.patch);
  for (std::int64_t y = -call.rows.before; y < call.rows.inside + call.rows.after; ++y) {
    std::int64_t done = 0;
    if (y >= 0 && y < call.rows.inside) {
      const Stored* from = reinterpret_cast<const Stored*>(call.input) + y * call.input_stride;
      for (std::int64_t i = 0; i < columns.before; i += kCount) {
        hn::StoreU(padding, kElements, row + i);
      }
      for (std::int64_t i = 0; i < columns.inside; i += kCount) {
        Element* to = row + columns.before + i;
        if constexpr (sizeof(Stored) < sizeof(Element)) {
          const Shorts stored = hn::PromoteTo(kShorts, hn::LoadU(kBytePerShort, from + i));
          hn::StoreU(hn::Add(stored, offset), kElements, to);
        } else {
          hn::StoreU(hn::Add(hn::LoadU(kElements, from + i), offset), kElements, to);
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
  if (call.factors != Factors::Shorts) return fill_patch_as<std::int8_t, std::int8_t>(call);
  if (call.input_bytes == 1) return fill_patch_as<std::int8_t, std::int16_t>(call);
  fill_patch_as<std::int16_t, std::int16_t>(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
