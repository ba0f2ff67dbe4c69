#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/gemm.h"

#if HWY_TARGET == HWY_AVX3

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

HWY_INLINE __m512i to_bfloat16(__m512 lower, __m512 upper) {
  __m512i both;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(lower), "v"(upper));
  return both;
}

HWY_INLINE void narrow_segment(const float* from, int count, std::uint16_t* to) {
  for (; count >= 2 * kLanes; count -= 2 * kLanes, from += 2 * kLanes, to += 2 * kLanes) {
    _mm512_storeu_si512(to, to_bfloat16(_mm512_loadu_ps(from), _mm512_loadu_ps(from + kLanes)));
  }
  if (count == 0) return;
  const std::uint32_t rest = (1U << count) - 1;
  const __m512 lower = _mm512_maskz_loadu_ps(rest, from);
  const __m512 upper = _mm512_maskz_loadu_ps(rest >> kLanes, from + kLanes);
  _mm512_mask_storeu_epi16(to, rest, to_bfloat16(lower, upper));
}

}  // namespace

void narrow_to_bfloat16(const ConvertCall& call) {
  const auto [rows, input, input_rows, segments, segment_count, depth, words, steps, row_words] =
      call;
  // A row is filled up by less than a vector.
  const std::uint32_t zeros = (1U << (2 * steps - segment_count * depth)) - 1;
  for (int row = 0; row < rows; ++row) {
    const float* from = input + input_rows[row];
    auto* to = reinterpret_cast<std::uint16_t*>(words + row * row_words);
    for (int segment = 0; segment < segment_count; ++segment, to += depth) {
      narrow_segment(from + segments[segment], depth, to);
    }
    if (zeros != 0) _mm512_mask_storeu_epi16(to, zeros, _mm512_setzero_si512());
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
