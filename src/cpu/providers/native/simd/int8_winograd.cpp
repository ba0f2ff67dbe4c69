#include "cpu/providers/native/simd/int8_winograd.h"

#include <bit>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_results.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kShortLanes = 2 * kLanes;

HWY_INLINE void store_inputs_at_points(const Shorts (&x)[kSquareSide], std::int16_t* to,
                                       std::int64_t stride) {
  const Shorts outer_even = x[4] - x[2];
  const Shorts outer_odd = x[3] - x[1];
  const Shorts twice_odd = outer_odd + outer_odd;
  const Shorts inner_even = x[4] - hn::ShiftLeft<2>(x[2]);
  const Shorts inner_odd = x[3] - hn::ShiftLeft<2>(x[1]);
  const Shorts points[] = {hn::ShiftLeft<2>(x[0] - x[2]) + outer_even,
                           inner_even + inner_odd,
                           inner_even - inner_odd,
                           outer_even + twice_odd,
                           outer_even - twice_odd,
                           x[5] - x[3] - (twice_odd + twice_odd)};
  STROP_UNROLL for (int i = 0; i < kSquareSide; ++i) {
    hn::StoreU(points[i], kShorts, to + i * stride);
  }
}

// Writes whole vectors from front to back, so each part mends what the one before it overran.
HWY_INLINE void transform_down_columns(const SquareInputsCall& call) {
  const auto [before, inside, after] = call.columns;
  const auto clear = [&](std::int64_t first, std::int64_t count) HWY_ATTR {
    for (std::int64_t i = first; i < first + count; i += kShortLanes) {
      STROP_UNROLL for (int y = 0; y < kSquareSide; ++y) {
        hn::StoreU(hn::Zero(kShorts), kShorts, call.strip + y * call.strip_stride + i);
      }
    }
  };
  const Shorts zero_point = hn::Set(kShorts, call.zero_point);
  clear(0, before);
  for (std::int64_t i = 0; i < inside; i += kShortLanes) {
    Shorts column[kSquareSide];
    STROP_UNROLL for (int y = 0; y < kSquareSide; ++y) {
      column[y] = hn::PromoteTo(kShorts, hn::LoadU(kBytePerShort, call.rows[y] + i)) - zero_point;
    }
    store_inputs_at_points(column, call.strip + before + i, call.strip_stride);
  }
  clear(before + inside, after);
}

HWY_INLINE void transform_along_rows(const SquareInputsCall& call) {
  for (int y = 0; y < kSquareSide; ++y) {
    const std::int16_t* from = call.strip + y * call.strip_stride;
    std::int16_t* to = call.points + call.point_stride * kSquareSide * y;
    for (std::int64_t square = 0; square < call.squares; ++square) {
      for (std::int64_t channel = 0; channel < call.channels; channel += kShortLanes) {
        Shorts row[kSquareSide];
        STROP_UNROLL for (int x = 0; x < kSquareSide; ++x) {
          row[x] = hn::LoadU(kShorts, from + x * call.channels + channel);
        }
        store_inputs_at_points(row, to + channel, call.point_stride);
      }
      from += kSquareOutputs * call.channels;
      to += call.square_stride;
    }
  }
}

using AddProducts = Ints (*)(Ints sums, Ints inputs, Ints weights);

// One point's products, for the squares that are left.
struct PointCursor {
  const std::int16_t* inputs;
  const std::int32_t* weights;
  std::uintptr_t upcoming;  // Weights of the points behind it, which are fetched meanwhile.
  std::int32_t* products;
  std::int64_t squares;
};

template <AddProducts Add, int Vectors, int Squares>
HWY_INLINE void multiply_point(const SquareProductsCall& call, PointCursor& at) {
  constexpr std::ptrdiff_t kProductsOfSquare = kSquarePoints * Vectors * kLanes;
  for (; at.squares >= Squares; at.squares -= Squares) {
    Ints sums[Squares][Vectors];
    STROP_UNROLL for (int i = 0; i < Squares * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = hn::Zero(kInts);
    }
    const std::int32_t* weights = at.weights;
    for (std::int64_t pair = 0; pair < call.pairs; ++pair, weights += Vectors * kLanes) {
      if constexpr (Vectors > 1) {
        __builtin_prefetch(std::bit_cast<const void*>(at.upcoming), 0, 2);
        at.upcoming += sizeof(Ints);
      }
      Ints row[Vectors];
      STROP_UNROLL for (int v = 0; v < Vectors; ++v) row[v] = hn::Load(kInts, weights + v * kLanes);
      STROP_UNROLL for (int s = 0; s < Squares; ++s) {
        const Ints word = splat_word(at.inputs + s * call.square_stride + 2 * pair);
        STROP_UNROLL for (int v = 0; v < Vectors; ++v) sums[s][v] = Add(sums[s][v], word, row[v]);
      }
    }
    STROP_UNROLL for (int i = 0; i < Squares * Vectors; ++i) {
      hn::Store(sums[i / Vectors][i % Vectors], kInts,
                at.products + i / Vectors * kProductsOfSquare + i % Vectors * kLanes);
    }
    at.inputs += Squares * call.square_stride;
    at.products += Squares * kProductsOfSquare;
  }
  if constexpr (Squares > 1) {
    multiply_point<Add, Vectors, static_cast<int>(std::bit_floor(Squares - 1U))>(call, at);
  }
}

template <AddProducts Add, int Vectors>
HWY_NOINLINE void multiply_points(const SquareProductsCall call) {
  constexpr int kSquares = Vectors == widest_square_panel(kRegisters) ? 6 : 8;
  const auto* weights = static_cast<const std::int32_t*>(call.panel.weights);
  for (std::ptrdiff_t point = 0; point < kSquarePoints; ++point) {
    const std::int32_t* next = weights + call.pairs * Vectors * kLanes;
    PointCursor at = {call.points + point * call.point_stride, weights,
                      std::bit_cast<std::uintptr_t>(next), call.products + point * Vectors * kLanes,
                      std::ssize(call.squares)};
    multiply_point<Add, Vectors, kSquares>(call, at);
    weights = next;
  }
}

HWY_INLINE void sums_from_points(const Ints (&m)[kSquareSide], Ints (&sums)[kSquareOutputs]) {
  const Ints inner_even = m[1] + m[2];
  const Ints inner_odd = m[1] - m[2];
  const Ints outer_even = m[3] + m[4];
  const Ints outer_odd = m[3] - m[4];
  const Ints twice_odd = outer_odd + outer_odd;
  sums[0] = m[0] + inner_even + outer_even;
  sums[1] = inner_odd + twice_odd;
  sums[2] = inner_even + hn::ShiftLeft<2>(outer_even);
  sums[3] = inner_odd + hn::ShiftLeft<2>(twice_odd + m[5]);
}

template <int Vectors>
using SquareSums = Ints[kSquareOutputs][kSquareOutputs][Vectors];

// Gives one vector's sums, with the bias.
template <int Vectors>
HWY_INLINE void sum_square(const std::int32_t* products, const Int8Panel& panel, int vector,
                           SquareSums<Vectors>& sums) {
  constexpr std::uint32_t kInverseOfNine = 0x38E38E39;
  static_assert(9 * kInverseOfNine == 1);
  Ints rows[kSquareOutputs][kSquareSide];
  STROP_UNROLL for (int x = 0; x < kSquareSide; ++x) {
    Ints column[kSquareSide];
    STROP_UNROLL for (int y = 0; y < kSquareSide; ++y) {
      column[y] = hn::Load(kInts, products + ((y * kSquareSide + x) * Vectors + vector) * kLanes);
    }
    Ints own[kSquareOutputs];
    sums_from_points(column, own);
    STROP_UNROLL for (int y = 0; y < kSquareOutputs; ++y) rows[y][x] = own[y];
  }
  const Ints bias = panel_constant(panel, vector, kPanelBias);
  STROP_UNROLL for (int y = 0; y < kSquareOutputs; ++y) {
    Ints own[kSquareOutputs];
    sums_from_points(rows[y], own);
    STROP_UNROLL for (int x = 0; x < kSquareOutputs; ++x) {
      sums[y][x][vector] = hn::ShiftRight<6>(own[x] * splat_int(kInverseOfNine)) + bias;
    }
  }
}

// The calls and the panel are copies, since storing bytes could otherwise change any of them.
template <int Vectors>
HWY_NOINLINE void finish_squares(const SquareProductsCall call) {
  const Int8TileCall results = call.results;
  const Int8Panel panel = call.panel;
  const std::int32_t* products = call.products;
  for (const SquarePlace place : call.squares) {
    SquareSums<Vectors> sums;
    for (int v = 0; v < Vectors; ++v) sum_square(products, panel, v, sums);
    products += kSquarePoints * Vectors * kLanes;
    for (int y = 0; y < place.rows; ++y) {
      TilePixel pixels[kSquareOutputs];
      STROP_UNROLL for (int x = 0; x < kSquareOutputs; ++x) {
        pixels[x] = {0, place.output + y * call.row_step + x * call.pixel_step};
      }
      if (place.columns == kSquareOutputs && finishes_in_registers<Vectors>(results)) {
        Ints row[kSquareOutputs][Vectors];
        STROP_UNROLL for (int i = 0; i < kSquareOutputs * Vectors; ++i) {
          row[i / Vectors][i % Vectors] = sums[y][i / Vectors][i % Vectors];
        }
        store_results(row, results, panel, pixels);
        continue;
      }
      for (int x = 0; x < place.columns; ++x) {
        hand_over_sums<1>(&sums[y][x], call.results, call.panel, &pixels[x]);
      }
    }
  }
}

template <AddProducts Add, int Vectors = widest_square_panel(kRegisters)>
void multiply_squares_by(const SquareProductsCall& call) {
  if constexpr (Vectors > 1) {
    if (call.panel.vectors < Vectors) return multiply_squares_by<Add, Vectors / 2>(call);
  }
  multiply_points<Add, Vectors>(call);
  finish_squares<Vectors>(call);
}

}  // namespace

void transform_square_inputs(const SquareInputsCall& shared_call) {
  const SquareInputsCall call = shared_call;
  transform_down_columns(call);
  transform_along_rows(call);
}

void multiply_squares(const SquareProductsCall& call) {
  multiply_squares_by<add_short_products>(call);
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
void multiply_squares_fused(const SquareProductsCall& call) {
  multiply_squares_by<add_fused_pair_products>(call);
}
#endif

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
