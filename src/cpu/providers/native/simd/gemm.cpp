#include "cpu/providers/native/simd/gemm.h"

#include "cpu/providers/native/simd/elementwise.h"
#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/paired.h"

#if HWY_TARGET == HWY_AVX3
#include "cpu/providers/native/simd/amx.h"
#include "cpu/providers/native/simd/bfloat16_tiles.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Walks through the next panel at such a pace that it arrives when the last tile ends.
struct Prefetcher {
  const char* next;
  std::int64_t step;

  HWY_INLINE void advance() {
    __builtin_prefetch(next, /*write=*/0, /*second-level cache=*/2);
    next += step;
  }
};

struct Floats {
  static HWY_INLINE Vector add_products(Vector sums, Vector a, Vector b) {
    return hn::MulAdd(a, b, sums);
  }
};

// Adds the products of the rows' word `k` and one row of a panel.
template <typename Words, int Rows, int Vectors>
HWY_INLINE void add_step(const float* const (&rows)[Rows], std::int64_t k, const float* weights,
                         Vector (&sums)[Rows * Vectors]) {
  Vector columns[Vectors];
  STROP_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load(weights + v * kLanes);
  STROP_UNROLL for (int r = 0; r < Rows; ++r) {
    const Vector factor = splat(rows[r][k]);
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
      sums[r * Vectors + v] = Words::add_products(sums[r * Vectors + v], factor, columns[v]);
    }
  }
}

// A tile's sums fill the registers that its weights and one input leave. Past 8 rows, their
// addresses would not fit in registers.
constexpr int rows_that_fit(int vectors) {
  return std::min(8, (kRegisters - vectors - 1) / vectors);
}

template <typename Words>
struct WordByWord {
  static constexpr TileRows kRows = {rows_that_fit(1), rows_that_fit(2), rows_that_fit(3),
                                     rows_that_fit(4)};
  static constexpr int kTrailerRows = 0;

  template <int Rows, int Vectors>
  static HWY_INLINE void accumulate(const GemmCall& call, const float* const (&rows)[Rows],
                                    Prefetcher& prefetcher, Vector (&sums)[Rows * Vectors]) {
    const float* weights = call.panel;
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i] = load(weights + i % Vectors * kLanes);
    }
    const std::int32_t* segment = call.segments;
    do {
      std::int64_t k = *segment;
      const std::int64_t end = k + call.depth;
      do {
        weights += Vectors * kLanes;
        prefetcher.advance();
        add_step<Words, Rows, Vectors>(rows, k, weights, sums);
      } while (++k != end);
    } while (++segment != call.segments + call.segment_count);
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

struct PairedFloats {
  // Three steps of weights and inputs take their share of the registers.
  static constexpr TileRows kRows = {8, 8, 6, 0};
  static constexpr int kTrailerRows = kPairedTrailerWords;

  template <int Rows, int Vectors>
  static HWY_INLINE void add_three_steps(const float* const (&rows)[Rows], std::int64_t k,
                                         const float* weights, Vector (&sums)[Rows * Vectors]) {
    Vector w[3][Vectors];
    STROP_UNROLL for (int i = 0; i < 3 * Vectors; ++i) {
      w[i / Vectors][i % Vectors] = load(weights + i * kLanes);
      keep_in_register(w[i / Vectors][i % Vectors]);
    }
    STROP_UNROLL for (int r = 0; r < Rows; ++r) {
      Vector x[3];
      STROP_UNROLL for (int run = 0; run < 3; ++run) x[run] = splat(rows[r][k + run * kPairedRun]);
      STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
        Vector& sum = sums[r * Vectors + v];
        sum = hn::MulAdd(x[0] + w[1][v], x[1] + w[0][v], hn::MulAdd(x[2], w[2][v], sum));
        keep_in_register(sum);
      }
    }
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void accumulate(const GemmCall& call, const float* const (&rows)[Rows],
                                    Prefetcher& prefetcher, Vector (&sums)[Rows * Vectors]) {
    constexpr std::int64_t kWidth = Vectors * kLanes;
    const std::int64_t depth = call.depth;
    const float* weights = call.panel + kWidth;
    const float* trailer = weights + depth * kWidth;
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i] = load(trailer + kPairedCorrection * kWidth + i % Vectors * kLanes) +
                splat(rows[i / Vectors][depth + kPairedCorrection]);
    }
    std::int64_t k = 0;
    for (; k + kPairedBlock <= depth; k += kPairedBlock - kPairedRun) {
      for (const std::int64_t end = k + kPairedRun; k != end; ++k, weights += 3 * kWidth) {
        STROP_UNROLL for (int run = 0; run < 3; ++run) prefetcher.advance();
        add_three_steps<Rows, Vectors>(rows, k, weights, sums);
      }
    }
    for (; k != depth; ++k, weights += kWidth) {
      prefetcher.advance();
      add_step<Floats, Rows, Vectors>(rows, k, weights, sums);
    }
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      const std::int64_t column = i % Vectors * kLanes;
      sums[i] =
          hn::MulAdd(sums[i] * load(trailer + kPairedLength * kWidth + column),
                     splat(rows[i / Vectors][depth + kPairedLength]), load(call.panel + column));
    }
  }
};
#endif

// Out of line, since few tiles need it and each would need many copies.
HWY_NOINLINE void store_ragged_column(const GemmCall& call, const std::int32_t* offsets, int rows,
                                      const float* values) {
  float* output = call.output + call.columns / kLanes * call.vector_stride;
  for (int r = 0; r < rows; ++r) {
    store_first(load(values + r * kLanes), output + offsets[r], call.columns % kLanes);
  }
}

// One copy of each function serves all tiles.
template <int Vectors>
HWY_NOINLINE void store_through_function(const GemmCall& call, const std::int32_t* offsets,
                                         int rows, float* values) {
  map({*call.function, values, values, rows * Vectors * kLanes});
  float* const output = call.output;
  const std::int64_t vector_stride = call.vector_stride;
  const int last_lanes = call.columns - (Vectors - 1) * kLanes;
  for (int r = 0; r < rows; ++r, values += Vectors * kLanes) {
    float* row = output + offsets[r];
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
      store_up_to(load(values + v * kLanes), row + v * vector_stride,
                  v == Vectors - 1 ? last_lanes : kLanes);
    }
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

  if (call.function != nullptr) {
    HWY_ALIGN float values[Rows * Vectors * kLanes];
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) store(sums[i], values + i * kLanes);
    return store_through_function<Vectors>(call, offsets, Rows, values);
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
  Prefetcher ahead = prefetcher;
  for (; row != end; row += Rows) {
    const float* rows[Rows];
    STROP_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = call.input + call.input_rows[row + r];
    Vector sums[Rows * Vectors];
    Factors::template accumulate<Rows, Vectors>(call, rows, ahead, sums);
    finish_tile<Rows, Vectors>(call, row, sums);
  }
  prefetcher = ahead;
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
  constexpr int kRows = Factors::kRows[Vectors - 1];
  constexpr int kPanelRowBytes = Vectors * sizeof(Vector);
  const int tiles = (call.rows + kRows - 1) / kRows;
  const std::int64_t panel_rows =
      std::int64_t{call.segment_count} * call.depth + 1 + Factors::kTrailerRows;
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

template <typename Factors, int Vectors = kMaxPanelVectors>
void multiply(const GemmCall& call) {
  if constexpr (Factors::kRows[Vectors - 1] > 0) {
    if (call.columns > (Vectors - 1) * kLanes) return multiply_panel<Factors, Vectors>(call);
  }
  if constexpr (Vectors > 1) multiply<Factors, Vectors - 1>(call);
}

template <int Rows, int Vectors>
void finish_stored(const GemmCall& call, int row, int end, const float* values, int stride) {
  for (; row + Rows <= end; row += Rows, values += Rows * stride) {
    Vector sums[Rows * Vectors];
    STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
      sums[i] = load(values + i / Vectors * stride + i % Vectors * kLanes);
    }
    finish_tile<Rows, Vectors>(call, row, sums);
  }
  if constexpr (Rows > 1) finish_stored<1, Vectors>(call, row, end, values, stride);
}

template <typename Factors>
constexpr GemmMicrokernel in_registers(std::string_view name, Features needs, GemmMethod method,
                                       double product_slots,
                                       void (*convert)(const ConvertCall&) = nullptr) {
  return {name, needs, method, Factors::kRows, 1, 1, product_slots, 1, convert, multiply<Factors>};
}

#if HWY_TARGET == HWY_AVX3
void multiply_bfloat16_on_amx(const GemmCall& call) {
  Bfloat16TileMultiplier<AmxTiles, kLanes>(call, finish_products).run();
}
#endif

// The times are as measured on Zen 5, and for the slow pairs on Sapphire Rapids.
constexpr GemmMicrokernel kGemmMicrokernels[] = {
    in_registers<WordByWord<Floats>>("floats", 0, GemmMethod::Plain, 1),
#if HWY_TARGET == HWY_AVX3
    in_registers<PairedFloats>("paired floats", kSeparateAdders, GemmMethod::Paired, 0.73,
                               convert_for_pairing),
    in_registers<WordByWord<Bfloat16Pairs>>("slow bfloat16", kBfloat16Pairs, GemmMethod::Bfloat16,
                                            4, narrow_to_bfloat16),
    in_registers<WordByWord<Bfloat16Pairs>>("bfloat16", kBfloat16Pairs | kQuickBfloat16,
                                            GemmMethod::Bfloat16, 1, narrow_to_bfloat16),
    bfloat16_tile_microkernel(kLanes, narrow_to_bfloat16, multiply_bfloat16_on_amx),
#endif
};

}  // namespace

std::span<const GemmMicrokernel> gemm_microkernels() { return kGemmMicrokernels; }

void finish_products(const GemmCall& call, int first_row, int rows, const float* sums, int stride) {
  constexpr std::array kByWidth = {finish_stored<8, 1>, finish_stored<8, 2>, finish_stored<4, 3>,
                                   finish_stored<4, 4>};
  kByWidth[(call.columns - 1) / kLanes](call, first_row, first_row + rows, sums, stride);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
