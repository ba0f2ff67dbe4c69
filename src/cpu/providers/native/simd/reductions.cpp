#include "cpu/providers/native/simd/reductions.h"

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

struct Sum {
  static HWY_INLINE Vector nothing() { return splat(0); }
  static HWY_INLINE Vector join(Vector total, Vector value) { return total + value; }
  static HWY_INLINE Vector across_lanes(Vector total) { return hn::SumOfLanes(kFloats, total); }
};

// Like the reference's, it gives NaN if any element is NaN.
struct Maximum {
  static HWY_INLINE Vector nothing() { return splat(Activation{}.min); }
  static HWY_INLINE Vector join(Vector total, Vector value) { return larger(total, value); }
  static HWY_INLINE Vector across_lanes(Vector total) {
    return hn::AllFalse(kFloats, hn::IsNaN(total)) ? hn::MaxOfLanes(kFloats, total)
                                                   : hn::NaN(kFloats);
  }
};

// Joins `term(i)` over a row, and gives the result in every lane. Long rows go in chunks, so that
// no term is added to a far larger total.
template <typename Operation, typename Term>
HWY_INLINE Vector fold_row(std::int64_t columns, const Term& term) {
  constexpr std::int64_t kChunk = 64 * kLanes;
  const std::int64_t whole = columns / kLanes * kLanes;
  Vector total = Operation::nothing();
  if (whole < columns) {
    total = hn::IfThenElse(hn::FirstN(kFloats, columns - whole), term(whole), total);
  }
  for (std::int64_t start = 0; start < whole; start += kChunk) {
    Vector part = term(start);
    const std::int64_t end = HWY_MIN(start + kChunk, whole);
    for (std::int64_t i = start + kLanes; i < end; i += kLanes) {
      part = Operation::join(part, term(i));
    }
    total = Operation::join(total, part);
  }
  return Operation::across_lanes(total);
}

template <typename Operation>
HWY_INLINE Vector reduce_row(const float* row, std::int64_t columns) {
  return fold_row<Operation>(columns, [&](std::int64_t i) HWY_ATTR { return load(row + i); });
}

template <typename Operation, int Vectors>
HWY_INLINE void pool_channels(const PoolCall& call, std::int64_t channel) {
  Vector totals[Vectors];
  STROP_UNROLL for (Vector& total : totals) total = Operation::nothing();
  std::int64_t row = channel;
  for (std::int64_t left = call.pixels; left > 0; left -= call.row_width, row += call.row_stride) {
    Vector parts[Vectors];
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) parts[v] = load(call.input + row + v * kLanes);
    for (std::int64_t x = 1; x < HWY_MIN(left, call.row_width); ++x) {
      const float* pixel = call.input + row + x * call.pixel_stride;
      STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
        parts[v] = Operation::join(parts[v], load(pixel + v * kLanes));
      }
    }
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) totals[v] = Operation::join(totals[v], parts[v]);
  }
  STROP_UNROLL for (Vector& total : totals) total *= splat(call.scale);
  clamp_all(totals, call.bounds);
  STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
    const std::int64_t first = channel + v * kLanes;
    store_up_to(totals[v], call.output + first, call.channels - first);
  }
}

template <typename Operation>
void pool_pixel(const PoolCall& call) {
  constexpr int kWide = 4;
  std::int64_t channel = 0;
  for (; channel + kWide * kLanes <= call.channels; channel += kWide * kLanes) {
    pool_channels<Operation, kWide>(call, channel);
  }
  for (; channel < call.channels; channel += kLanes) pool_channels<Operation, 1>(call, channel);
}

}  // namespace

void pool(const PoolCall& call) {
  return call.is_max ? pool_pixel<Maximum>(call) : pool_pixel<Sum>(call);
}

void reduce_rows(const RowsCall& call) {
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* input = call.input + row * call.columns;
    const Vector total = call.is_max ? reduce_row<Maximum>(input, call.columns)
                                     : reduce_row<Sum>(input, call.columns);
    call.output[row] = hn::GetLane(total) * call.scale;
  }
}

void softmax(const RowsCall& call) {
  const std::int64_t columns = call.columns;
  const Vector beta = splat(call.scale);
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* input = call.input + row * columns;
    float* output = call.output + row * columns;
    const Vector largest = reduce_row<Maximum>(input, columns);
    const Vector total = fold_row<Sum>(columns, [&](std::int64_t i) HWY_ATTR {
      const Vector weight = exp((load(input + i) - largest) * beta);
      store_up_to(weight, output + i, columns - i);
      return weight;
    });
    const Vector share = splat(1) / total;
    for (std::int64_t i = 0; i < columns; i += kLanes) {
      store_up_to(load(output + i) * share, output + i, columns - i);
    }
  }
}

void layer_norm(const LayerNormCall& call) {
  const std::int64_t columns = call.data.columns;
  const Vector count = splat(static_cast<float>(columns));
  for (std::int64_t row = 0; row < call.data.rows; ++row) {
    const float* input = call.data.input + row * columns;
    float* output = call.data.output + row * columns;
    const Vector mean = reduce_row<Sum>(input, columns) / count;
    const Vector squares = fold_row<Sum>(columns, [&](std::int64_t i) HWY_ATTR {
      const Vector centred = load(input + i) - mean;
      return centred * centred;
    });
    const Vector factor = splat(1) / hn::Sqrt(squares / count + splat(call.epsilon));
    for (std::int64_t i = 0; i < columns; i += kLanes) {
      Vector result = (load(input + i) - mean) * factor;
      if (call.scale != nullptr) result *= load(call.scale + i);
      if (call.bias != nullptr) result += load(call.bias + i);
      store_up_to(result, output + i, columns - i);
    }
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
