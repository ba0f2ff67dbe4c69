// Transposes elements of one or two bytes, in squares whose rows fill 128 bits.

#include <algorithm>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

template <typename Element>
void transpose_elements(const NarrowTransposeCall call) {
  constexpr hn::Full128<Element> kRow;
  constexpr int kElements = 16 / sizeof(Element);
  const auto* input = static_cast<const Element*>(call.input);
  auto* output = static_cast<Element*>(call.output);
  for (std::int64_t top = 0; top < call.rows; top += kElements) {
    for (std::int64_t left = 0; left < call.columns; left += kElements) {
      hn::Vec<hn::Full128<Element>> rows[kElements];
      STROP_UNROLL for (int i = 0; i < kElements; ++i) {
        rows[i] =
            hn::LoadU(kRow, input + std::min(top + i, call.rows - 1) * call.input_stride + left);
      }
      transpose_rows(kRow, rows);
      STROP_UNROLL for (int i = 0; i < kElements; ++i) {
        if (left + i == call.columns) break;
        store_lanes(kRow, rows[i], output + (left + i) * call.output_stride + top, call.rows - top);
      }
    }
  }
}

}  // namespace

void transpose_narrow(const NarrowTransposeCall& call) {
  (call.element_bytes == 1 ? transpose_elements<std::int8_t>
                           : transpose_elements<std::int16_t>)(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
