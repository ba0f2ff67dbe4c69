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

// For where a NaN reaches the result in another way.
struct QuickMaximum : Maximum {
  static HWY_INLINE Vector join(Vector total, Vector value) { return hn::Max(total, value); }
  static HWY_INLINE Vector across_lanes(Vector total) { return hn::MaxOfLanes(kFloats, total); }
};

// Joins `term(row, i)` over each row, and gives its result in every lane. Long rows go in chunks,
// so that no term is added to a far larger total.
template <typename Operation, int Rows, typename Term>
HWY_INLINE void fold_rows(std::int64_t columns, Vector (&totals)[Rows], const Term& term) {
  constexpr std::int64_t kChunk = 64 * kLanes;
  const std::int64_t whole = columns / kLanes * kLanes;
  STROP_UNROLL for (Vector& total : totals) total = Operation::nothing();
  for (std::int64_t start = 0; start < whole; start += kChunk) {
    Vector parts[Rows];
    STROP_UNROLL for (Vector& part : parts) part = Operation::nothing();
    const std::int64_t end = HWY_MIN(start + kChunk, whole);
    for (std::int64_t i = start; i < end; i += kLanes) {
      STROP_UNROLL for (int r = 0; r < Rows; ++r) parts[r] = Operation::join(parts[r], term(r, i));
    }
    STROP_UNROLL for (int r = 0; r < Rows; ++r) totals[r] = Operation::join(totals[r], parts[r]);
  }
  if (whole < columns) {
    const auto rest = hn::FirstN(kFloats, columns - whole);
    STROP_UNROLL for (int r = 0; r < Rows; ++r) {
      totals[r] = hn::IfThenElse(rest, Operation::join(totals[r], term(r, whole)), totals[r]);
    }
  }
  STROP_UNROLL for (Vector& total : totals) total = Operation::across_lanes(total);
}

template <typename Operation, int Rows>
HWY_INLINE void fold_plain_rows(const float* input, std::int64_t columns, Vector (&totals)[Rows]) {
  fold_rows<Operation>(columns, totals, [&](int row, std::int64_t i) HWY_ATTR {
    return load(input + row * columns + i);
  });
}

// Stores the bundle `results_at(i)` down each column of dense rows.
template <int Rows, typename ResultsAt>
HWY_INLINE void store_rows(float* output, std::int64_t columns, const ResultsAt& results_at) {
  for (std::int64_t i = 0; i < columns; i += kLanes) {
    const Bundle<Rows> results = results_at(i);
    if (HWY_LIKELY(i + kLanes <= columns)) {
      STROP_UNROLL for (int r = 0; r < Rows; ++r) store(results[r], output + r * columns + i);
    } else {
      STROP_UNROLL for (int r = 0; r < Rows; ++r) {
        store_first(kFloats, results[r], output + r * columns + i, columns - i);
      }
    }
  }
}

// Each step along a row waits for the last, so several rows go side by side.
template <typename Body>
HWY_INLINE void in_groups_of_rows(std::int64_t rows, const Body& body) {
  constexpr int kGroup = kRegisters / 8;
  std::int64_t row = 0;
  for (; row + kGroup <= rows; row += kGroup) body(std::integral_constant<int, kGroup>(), row);
  for (; row < rows; ++row) body(std::integral_constant<int, 1>(), row);
}

template <int Rows>
HWY_NOINLINE void reduce_group(const RowsCall& call, std::int64_t first) {
  const float* input = call.input + first * call.columns;
  Vector totals[Rows];
  if (call.is_max) {
    fold_plain_rows<Maximum>(input, call.columns, totals);
  } else {
    fold_plain_rows<Sum>(input, call.columns, totals);
  }
  STROP_UNROLL for (int r = 0; r < Rows; ++r) {
    call.output[first + r] = hn::GetLane(totals[r]) * call.scale;
  }
}

template <int Rows>
HWY_NOINLINE HWY_FLATTEN void softmax_group(const RowsCall& call, std::int64_t first) {
  const std::int64_t columns = call.columns;
  const float* input = call.input + first * columns;
  float* output = call.output + first * columns;
  const Vector beta = splat(call.scale);
  Vector largest[Rows];
  fold_plain_rows<QuickMaximum>(input, columns, largest);
  store_rows<Rows>(output, columns, [&](std::int64_t i) HWY_ATTR {
    return exp(each<Rows>([&](size_t row) HWY_ATTR {
      return (load(input + row * columns + i) - largest[row]) * beta;
    }));
  });
  Vector shares[Rows];
  fold_plain_rows<Sum>(output, columns, shares);
  STROP_UNROLL for (Vector& share : shares) share = splat(1) / share;
  store_rows<Rows>(output, columns, [&](std::int64_t i) HWY_ATTR {
    return each<Rows>([&](size_t row)
                          HWY_ATTR { return load(output + row * columns + i) * shares[row]; });
  });
}

template <int Rows>
HWY_NOINLINE HWY_FLATTEN void layer_norm_group(const LayerNormCall& call, std::int64_t first) {
  const std::int64_t columns = call.data.columns;
  const float* input = call.data.input + first * columns;
  const Vector count = splat(static_cast<float>(columns));
  Vector means[Rows];
  fold_plain_rows<Sum>(input, columns, means);
  STROP_UNROLL for (Vector& mean : means) mean /= count;
  const auto centred = [&](int row, std::int64_t i)
                           HWY_ATTR { return load(input + row * columns + i) - means[row]; };
  Vector factors[Rows];
  fold_rows<Sum>(columns, factors, [&](int row, std::int64_t i) HWY_ATTR {
    return centred(row, i) * centred(row, i);
  });
  STROP_UNROLL for (Vector& factor : factors) {
    factor = splat(1) / hn::Sqrt(factor / count + splat(call.epsilon));
  }
  const float* scale = call.scale;
  const float* bias = call.bias;
  store_rows<Rows>(call.data.output + first * columns, columns, [&](std::int64_t i) HWY_ATTR {
    return each<Rows>([&](int row) HWY_ATTR {
      Vector result = centred(row, i) * factors[row];
      if (scale != nullptr) result *= load(scale + i);
      return bias != nullptr ? result + load(bias + i) : result;
    });
  });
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
  in_groups_of_rows(call.rows,
                    [&](auto rows, std::int64_t first) { reduce_group<rows>(call, first); });
}

void softmax(const RowsCall& call) {
  in_groups_of_rows(call.rows,
                    [&](auto rows, std::int64_t first) { softmax_group<rows>(call, first); });
}

void layer_norm(const LayerNormCall& call) {
  in_groups_of_rows(call.data.rows,
                    [&](auto rows, std::int64_t first) { layer_norm_group<rows>(call, first); });
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
