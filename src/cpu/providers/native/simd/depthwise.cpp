#include "cpu/providers/native/simd/depthwise.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// The taps stay in registers, and each pixel is loaded once for all the sums that it feeds.
template <int Taps, int Stride>
struct UnrolledTaps {
  static constexpr bool kHasInnerRows = Taps == 3 && kRegisters == 32;
  static HWY_INLINE std::int64_t stride(const DepthwiseCall& /*call*/) { return Stride; }

  template <int Pixels>
  static HWY_INLINE void add_row(const DepthwiseCall& /*call*/, const float* row,
                                 const float* weights, Vector (&sums)[Pixels]) {
    Vector taps[Taps];
    STROP_UNROLL for (int t = 0; t < Taps; ++t) taps[t] = load(weights + t * kLanes);
    STROP_UNROLL for (int x = 0; x < (Pixels - 1) * Stride + Taps; ++x) {
      const Vector pixel = load(row + x * kLanes);
      STROP_UNROLL for (int t = x % Stride; t < Taps; t += Stride) {
        const int sum = (x - t) / Stride;
        if (sum >= 0 && sum < Pixels) sums[sum] = hn::MulAdd(pixel, taps[t], sums[sum]);
      }
    }
  }
};

struct AnyTaps {
  static constexpr bool kHasInnerRows = false;
  static HWY_INLINE std::int64_t stride(const DepthwiseCall& call) {
    return call.column_window.stride;
  }

  template <int Pixels>
  static HWY_INLINE void add_row(const DepthwiseCall& call, const float* row, const float* weights,
                                 Vector (&sums)[Pixels]) {
    for (std::int64_t t = 0; t < call.column_taps; ++t) {
      const Vector tap = load(weights + t * kLanes);
      const float* first = row + t * call.column_window.dilation * kLanes;
      STROP_UNROLL for (int x = 0; x < Pixels; ++x) {
        sums[x] = hn::MulAdd(load(first + x * stride(call) * kLanes), tap, sums[x]);
      }
    }
  }
};

HWY_INLINE void store_bfloat16([[maybe_unused]] Vector value, [[maybe_unused]] float* to,
                               [[maybe_unused]] std::int64_t count) {
#if HWY_TARGET == HWY_AVX3
  __m256i halves;
  asm("vcvtneps2bf16 %1, %0" : "=v"(halves) : "v"(value.raw));
  _mm256_mask_storeu_epi16(to, (1U << count) - 1, halves);
#endif
}

HWY_NOINLINE void store_ragged_strip(const DepthwiseCall& call, const float* values,
                                     std::int64_t pixels, float* output) {
  for (std::int64_t x = 0; x < pixels; ++x, values += kLanes, output += call.pixel_stride) {
    if (call.stores_bfloat16) {
      store_bfloat16(load(values), output, call.channels);
    } else {
      store_up_to(load(values), output, call.channels);
    }
  }
}

template <int Pixels>
HWY_INLINE void store_whole_strip(const Vector (&sums)[Pixels], float* output,
                                  std::int64_t pixel_stride, bool stores_bfloat16) {
  if (stores_bfloat16) {
    STROP_UNROLL for (int x = 0; x < Pixels; ++x) {
      store_bfloat16(sums[x], output + x * pixel_stride, kLanes);
    }
  } else {
    STROP_UNROLL for (int x = 0; x < Pixels; ++x) store(sums[x], output + x * pixel_stride);
  }
}

template <int Pixels>
HWY_INLINE void store_strip(const DepthwiseCall& call, const Vector (&sums)[Pixels],
                            std::int64_t pixels_left, float* output) {
  if (HWY_LIKELY(pixels_left >= Pixels && call.channels == kLanes)) {
    return store_whole_strip(sums, output, call.pixel_stride, call.stores_bfloat16);
  }
  float values[Pixels * kLanes];
  STROP_UNROLL for (int x = 0; x < Pixels; ++x) store(sums[x], values + x * kLanes);
  store_ragged_strip(call, values, HWY_MIN(pixels_left, Pixels), output);
}

// A 3x3 filter fits in the registers whole. This does the whole strips of a row that has no taps in
// the padding, and returns their pixels.
template <typename Taps, int Pixels>
HWY_INLINE std::int64_t convolve_inner_row(const DepthwiseCall& call, std::int64_t top,
                                           float* output) {
  constexpr int kSide = 3;
  constexpr int kVectors = 1 + kSide * kSide;
  const float* rows[kSide];
  STROP_UNROLL for (int tap = 0; tap < kSide; ++tap) {
    rows[tap] = call.plane + call.plane_rows[top + tap * call.row_window.dilation];
  }
  float weights[kVectors * kLanes];  // No store can change this copy, so it is loaded once.
  STROP_UNROLL for (int i = 0; i < kVectors; ++i) {
    store(load(call.weights + i * kLanes), weights + i * kLanes);
  }
  const Activation bounds = call.bounds;
  const bool stores_bfloat16 = call.stores_bfloat16;
  const std::int64_t pixel_stride = call.pixel_stride;
  const std::int64_t pixels = call.width / Pixels * Pixels;
  for (std::int64_t x = 0; x < pixels; x += Pixels) {
    Vector sums[Pixels];
    STROP_UNROLL for (Vector& sum : sums) sum = load(weights);
    STROP_UNROLL for (int tap = 0; tap < kSide; ++tap) {
      Taps::add_row(call, rows[tap] + x * Taps::stride(call) * kLanes,
                    weights + (1 + kSide * tap) * kLanes, sums);
    }
    clamp_all(sums, bounds);
    store_whole_strip(sums, output + x * pixel_stride, pixel_stride, stores_bfloat16);
  }
  return pixels;
}

template <typename Taps, int Pixels>
HWY_NOINLINE void convolve_in_strips(const DepthwiseCall& call) {
  const WindowAxis window = call.row_window;
  const std::int64_t width = call.width;
  const std::int64_t row_weights = call.column_taps * kLanes;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    // Rows of padding are skipped, not stored.
    const std::int64_t top = (call.first_row + row) * window.stride - window.pad_before;
    std::int64_t first_tap = 0;
    std::int64_t end_tap = call.row_taps;
    while (first_tap < end_tap && top + first_tap * window.dilation < 0) ++first_tap;
    while (first_tap < end_tap && top + (end_tap - 1) * window.dilation >= call.height) --end_tap;

    std::int64_t x = 0;
    if constexpr (Taps::kHasInnerRows) {
      if (call.row_taps == 3 && end_tap - first_tap == 3 && call.channels == kLanes) {
        x = convolve_inner_row<Taps, Pixels>(call, top,
                                             call.output + row * width * call.pixel_stride);
      }
    }
    for (; x < width; x += Pixels) {
      Vector sums[Pixels];
      STROP_UNROLL for (Vector& sum : sums) sum = load(call.weights);
      const float* column = call.plane + x * Taps::stride(call) * kLanes;
      for (std::int64_t tap = first_tap; tap < end_tap; ++tap) {
        Taps::add_row(call, column + call.plane_rows[top + tap * window.dilation],
                      call.weights + kLanes + tap * row_weights, sums);
      }
      clamp_all(sums, call.bounds);
      store_strip(call, sums, width - x, call.output + (row * width + x) * call.pixel_stride);
    }
  }
}

// Picks the strip that wastes the least at the end of a row.
template <typename Taps>
void convolve_plane(const DepthwiseCall& call) {
  const auto waste = [&](int pixels) { return (pixels - call.width % pixels) % pixels; };
  if (waste(8) <= waste(7) && waste(8) <= waste(6) + 1) {
    convolve_in_strips<Taps, kMaxDepthwiseStrip>(call);
  } else if (waste(7) <= waste(6)) {
    convolve_in_strips<Taps, 7>(call);
  } else {
    convolve_in_strips<Taps, 6>(call);
  }
}

}  // namespace

void split_planes(const SplitPlanesCall& call) {
  const auto [input, pixel_stride, pixels, channels, planes, plane_stride] = call;
  for (std::int64_t channel = 0; channel < channels; channel += kLanes) {
    float* plane = planes + channel / kLanes * plane_stride;
    for (std::int64_t x = 0; x < pixels; ++x) {
      store(load(input + x * pixel_stride + channel), plane + x * kLanes);
    }
  }
}

void depthwise(const DepthwiseCall& call) {
  const auto is = [&](int taps, int stride) {
    return call.column_taps == taps && call.column_window.stride == stride &&
           call.column_window.dilation == 1;
  };
  if (is(3, 1)) return convolve_plane<UnrolledTaps<3, 1>>(call);
  if (is(3, 2)) return convolve_plane<UnrolledTaps<3, 2>>(call);
  if (is(5, 1)) return convolve_plane<UnrolledTaps<5, 1>>(call);
  if (is(5, 2)) return convolve_plane<UnrolledTaps<5, 2>>(call);
  if (is(7, 1)) return convolve_plane<UnrolledTaps<7, 1>>(call);
  convolve_in_strips<AnyTaps, kMaxDepthwiseStrip>(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
