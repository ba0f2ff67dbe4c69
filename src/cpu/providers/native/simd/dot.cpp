#include "cpu/providers/native/simd/dot.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Each round adds neighbouring lanes, and so halves the vectors, until each sum has one lane.
template <int Count, int LanesPerSum = kLanes>
HWY_INLINE void store_lane_sums(const Vector (&vectors)[Count], float* to) {
  if constexpr (LanesPerSum == 1) {
    STROP_UNROLL for (int v = 0; v < Count; ++v) store(vectors[v], to + v * kLanes);
  } else {
    Vector halved[(Count + 1) / 2];
    STROP_UNROLL for (int v = 0; v < Count; v += 2) {
      const Vector upper = vectors[HWY_MIN(v + 1, Count - 1)];
      halved[v / 2] =
          hn::ConcatEven(kFloats, upper, vectors[v]) + hn::ConcatOdd(kFloats, upper, vectors[v]);
    }
    store_lane_sums<(Count + 1) / 2, LanesPerSum / 2>(halved, to);
  }
}

template <int Rows, int Columns, typename Read>
HWY_INLINE void add_dot_step(const float* weights, Vector (&sums)[Rows * Columns],
                             const Read& read) {
  Vector columns[Columns];
  STROP_UNROLL for (int c = 0; c < Columns; ++c) columns[c] = load(weights + c * kLanes);
  STROP_UNROLL for (int r = 0; r < Rows; ++r) {
    Vector inputs = read(r);
    if constexpr (Columns > 1) keep_in_register(inputs);
    STROP_UNROLL for (int c = 0; c < Columns; ++c) {
      sums[r * Columns + c] = hn::MulAdd(inputs, columns[c], sums[r * Columns + c]);
    }
  }
}

template <int Columns>
void dot_tiles(const DotCall& call) {
  constexpr int kRows = dot_tile_rows(kRegisters, Columns);
  const int whole = call.depth / kLanes * kLanes;
  const auto rest = hn::FirstN(kFloats, call.depth - whole);
  for (int row = 0; row < call.rows; row += kRows) {
    const float* rows[kRows];
    STROP_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = call.input + call.input_rows[row + r];
    Vector sums[kRows * Columns];
    STROP_UNROLL for (Vector& sum : sums) sum = splat(0);
    const float* weights = call.weights;
    for (int segment = 0; segment < call.segment_count; ++segment) {
      std::int64_t k = call.segments[segment];
      for (const std::int64_t end = k + whole; k != end; k += kLanes, weights += Columns * kLanes) {
        add_dot_step<kRows, Columns>(weights, sums,
                                     [&](int r) HWY_ATTR { return load(rows[r] + k); });
      }
      if (whole == call.depth) continue;
      add_dot_step<kRows, Columns>(weights, sums, [&](int r) HWY_ATTR {
        return hn::IfThenElseZero(rest, load(rows[r] + k));
      });
      weights += Columns * kLanes;
    }
    store_lane_sums(sums, call.sums + row * Columns);
  }
}

}  // namespace

void dot_products(const DotCall& call) {
  if (call.columns == 1) return dot_tiles<1>(call);
  if (call.columns == 2) return dot_tiles<2>(call);
  dot_tiles<max_dot_columns(kRegisters)>(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
