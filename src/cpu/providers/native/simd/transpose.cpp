#include "cpu/providers/native/simd/transpose.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

constexpr int kSide = 4;
constexpr hn::Full128<float> kQuad;

HWY_INLINE void transpose_square(const float* input, std::int64_t input_stride, float* output,
                                 std::int64_t output_stride) {
  hn::Vec<hn::Full128<float>> rows[kSide];
  STROP_UNROLL for (int i = 0; i < kSide; ++i) rows[i] = hn::LoadU(kQuad, input + i * input_stride);
  transpose_rows(kQuad, rows);
  STROP_UNROLL for (int i = 0; i < kSide; ++i)
      hn::StoreU(rows[i], kQuad, output + i * output_stride);
}

// Returns how many columns it did.
std::int64_t interleave_colours(const TransposeCall call) {
  std::int64_t column = 0;
  for (; column + kLanes <= call.columns; column += kLanes) {
    const float* input = call.input + column;
    hn::StoreInterleaved3(load(input), load(input + call.input_stride),
                          load(input + 2 * call.input_stride), kFloats, call.output + 3 * column);
  }
  return column;
}

void transpose_singly(const TransposeCall& call, std::int64_t first_row,
                      std::int64_t first_column) {
  for (std::int64_t row = first_row; row < call.rows; ++row) {
    for (std::int64_t column = first_column; column < call.columns; ++column) {
      call.output[column * call.output_stride + row] = call.input[row * call.input_stride + column];
    }
  }
}

void transpose_in_squares(const TransposeCall call) {
  // This many rows fill a cache line of each output row.
  constexpr std::int64_t kBand = 16;
  const std::int64_t rows = call.rows / kSide * kSide;
  const std::int64_t columns = call.columns / kSide * kSide;
  for (std::int64_t band = 0; band < rows; band += kBand) {
    for (std::int64_t column = 0; column < columns; column += kSide) {
      for (std::int64_t row = band; row < HWY_MIN(band + kBand, rows); row += kSide) {
        transpose_square(call.input + row * call.input_stride + column, call.input_stride,
                         call.output + column * call.output_stride + row, call.output_stride);
      }
    }
  }
  transpose_singly(call, rows, 0);
  transpose_singly(call, 0, columns);
}

}  // namespace

void transpose(const TransposeCall& call) {
  if (call.rows == 3 && call.output_stride == 3) {
    transpose_singly(call, 0, interleave_colours(call));
  } else {
    transpose_in_squares(call);
  }
}

void copy_rows(const CopyRowsCall& call) {
  auto [input, input_stride, output, rows, columns] = call;
  const std::int64_t whole = columns / kLanes * kLanes;
  const auto rest = hn::FirstN(kFloats, columns - whole);
  for (; rows > 0; --rows, input += input_stride) {
    for (std::int64_t i = 0; i < whole; i += kLanes, output += kLanes)
      store(load(input + i), output);
    if (whole == columns) continue;
    store(hn::IfThenElseZero(rest, load(input + whole)), output);
    output += kLanes;
  }
}

void join_colour_bytes(const ColourBytesCall& call) {
  constexpr hn::ScalableTag<std::uint8_t> kPlane;
  constexpr auto kCount = static_cast<std::int64_t>(hn::MaxLanes(kPlane));
  const auto [input, stride, output, count] = call;
  std::int64_t i = 0;
  for (; i + kCount <= count; i += kCount) {
    hn::StoreInterleaved3(hn::LoadU(kPlane, input + i), hn::LoadU(kPlane, input + stride + i),
                          hn::LoadU(kPlane, input + 2 * stride + i), kPlane, output + 3 * i);
  }
  for (i *= 3; i < 3 * count; ++i) output[i] = input[i % 3 * stride + i / 3];
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
