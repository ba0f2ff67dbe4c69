#include "cpu/providers/native/simd/gemm.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Walks through the next panel at such a pace that it arrives when the last tile ends.
struct Prefetcher {
  const char* next;
  std::int64_t step;
};

struct Floats {
  static HWY_INLINE Vector add_products(Vector sums, Vector a, Vector b) {
    return hn::MulAdd(a, b, sums);
  }
};

#if HWY_TARGET == HWY_AVX3
// Highway has no name for the instruction, and in this form it needs no instruction set of its own.
struct Bfloat16Pairs {
  static HWY_INLINE Vector add_products(Vector sums, Vector a, Vector b) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
    return sums;
  }
};
#endif

template <typename Factors, int Rows, int Vectors>
HWY_INLINE void accumulate(const GemmCall& call, int first_row, Prefetcher& prefetcher,
                           Vector (&sums)[Rows * Vectors]) {
  const float* weights = call.panel;
  STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
    sums[i] = load(weights + i % Vectors * kLanes);
  }
  const float* rows[Rows];
  STROP_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = call.input + call.input_rows[first_row + r];

  const char* ahead = prefetcher.next;
  const std::int64_t step = prefetcher.step;
  const std::int32_t* segment = call.segments;
  do {
    std::int64_t k = *segment;
    const std::int64_t end = k + call.depth;
    do {
      weights += Vectors * kLanes;
      Vector columns[Vectors];
      STROP_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load(weights + v * kLanes);
      __builtin_prefetch(ahead, /*write=*/0, /*second-level cache=*/2);
      ahead += step;
      STROP_UNROLL for (int r = 0; r < Rows; ++r) {
        const Vector factor = splat(rows[r][k]);
        STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[r * Vectors + v] = Factors::add_products(sums[r * Vectors + v], factor, columns[v]);
        }
      }
    } while (++k != end);
  } while (++segment != call.segments + call.segment_count);
  prefetcher.next = ahead;
}

// Out of line, since few tiles need it and each would need many copies.
HWY_NOINLINE void store_ragged_column(const GemmCall& call, const std::int32_t* offsets, int rows,
                                      const float* values) {
  float* output = call.output + call.columns / kLanes * call.vector_stride;
  for (int r = 0; r < rows; ++r) {
    store_first(load(values + r * kLanes), output + offsets[r], call.columns % kLanes);
  }
}

template <int Rows, int Vectors>
HWY_INLINE void finish_tile(const GemmCall& call, int first_row, Vector (&sums)[Rows * Vectors]) {
  const std::int32_t* offsets = call.output_rows + first_row;
  clamp_all(sums, call.bounds);
  if (call.addend != nullptr) {
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i] += load(call.addend + offsets[i / Vectors] + i % Vectors * kLanes);
    }
    clamp_all(sums, call.sum_bounds);
  }

  float* const output = call.output;
  const std::int64_t vector_stride = call.vector_stride;
  const bool is_ragged = call.columns != Vectors * kLanes;
  float ragged[Rows * kLanes];
  STROP_UNROLL for (int r = 0; r < Rows; ++r) {
    float* row = output + offsets[r];
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
      const bool is_deferred = v == Vectors - 1 && is_ragged;
      store(sums[r * Vectors + v], is_deferred ? ragged + r * kLanes : row + v * vector_stride);
    }
  }
  if (is_ragged) store_ragged_column(call, offsets, Rows, ragged);
}

template <typename Factors, int Rows, int Vectors>
HWY_NOINLINE void multiply_tiles(const GemmCall& call, int row, int end, Prefetcher& prefetcher) {
  for (; row != end; row += Rows) {
    Vector sums[Rows * Vectors];
    accumulate<Factors, Rows, Vectors>(call, row, prefetcher, sums);
    finish_tile<Rows, Vectors>(call, row, sums);
  }
}

template <typename Factors, int Rows, int Vectors>
HWY_INLINE void multiply_short_tile(const GemmCall& call, int row, int rows,
                                    Prefetcher& prefetcher) {
  if (rows == Rows) {
    multiply_tiles<Factors, Rows, Vectors>(call, row, row + rows, prefetcher);
  } else if constexpr (Rows > 1) {
    multiply_short_tile<Factors, Rows - 1, Vectors>(call, row, rows, prefetcher);
  }
}

template <typename Factors, int Vectors>
void multiply_panel(const GemmCall& call) {
  constexpr int kRows = max_tile_rows(kRegisters, Vectors);
  constexpr int kPanelRowBytes = Vectors * sizeof(Vector);
  const int tiles = (call.rows + kRows - 1) / kRows;
  const std::int64_t panel_rows = std::int64_t{call.segment_count} * call.depth + 1;
  Prefetcher prefetcher = {reinterpret_cast<const char*>(call.panel) + panel_rows * kPanelRowBytes,
                           (kPanelRowBytes - 1) / tiles + 1};

  // A tile of few rows waits on its own sums, so the last two share what is left.
  const int whole = call.rows % kRows == 0 ? call.rows : std::max(tiles - 2, 0) * kRows;
  const int rest = call.rows - whole;
  const int last = tiles > 1 ? rest / 2 : 0;
  if (whole > 0) multiply_tiles<Factors, kRows, Vectors>(call, 0, whole, prefetcher);
  multiply_short_tile<Factors, kRows, Vectors>(call, whole, rest - last, prefetcher);
  multiply_short_tile<Factors, kRows, Vectors>(call, call.rows - last, last, prefetcher);
}

template <typename Factors>
HWY_INLINE void multiply(const GemmCall& call) {
  constexpr void (*kByWidth[kMaxPanelVectors])(const GemmCall&) = {
      multiply_panel<Factors, 1>, multiply_panel<Factors, 2>, multiply_panel<Factors, 3>,
      multiply_panel<Factors, 4>};
  kByWidth[(call.columns - 1) / kLanes](call);
}

}  // namespace

void gemm(const GemmCall& call) { multiply<Floats>(call); }

#if HWY_TARGET == HWY_AVX3
void gemm_bfloat16(const GemmCall& call) { multiply<Bfloat16Pairs>(call); }
#endif

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
