#include "cpu/providers/native/simd/gemm.h"

#include "cpu/providers/native/simd/elementwise.h"
#include "cpu/providers/native/simd/entry_points.h"

#if HWY_TARGET == HWY_AVX3
#include "cpu/providers/native/simd/amx.h"
#include "cpu/providers/native/simd/bfloat16_tiles.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Walks through the next weights at such a pace that they arrive when the last tile ends.
struct Prefetcher {
  const char* next;
  std::int64_t step;

  HWY_INLINE void advance() {
    __builtin_prefetch(next, /*write=*/0, /*second-level cache=*/2);
    next += step;
  }
};

// The rows go through a deep panel a slice at a time, so that its weights stay in the cache.
struct DepthSlice {
  const float* weights;
  const std::int32_t* segments;
  int segment_count;
  int first;  // Within each segment.
  int depth;

  bool is_first;
  bool is_last;
  float* sums;  // Between slices: dense, for all rows.
  Prefetcher prefetcher;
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

// A tile's sums fill the registers that its weights and one input leave. Past 8 rows, their
// addresses would not fit in registers.
constexpr int rows_that_fit(int vectors) {
  return std::min(8, (kRegisters - vectors - 1) / vectors);
}

constexpr TileRows kRowsThatFit = {rows_that_fit(1), rows_that_fit(2), rows_that_fit(3),
                                   rows_that_fit(4)};

template <typename Factors, int Rows, int Vectors>
HWY_INLINE void accumulate(const DepthSlice& slice, const float* const (&rows)[Rows],
                           Prefetcher& prefetcher, Vector (&sums)[Rows * Vectors]) {
  const float* weights = slice.weights;
  const std::int32_t* segment = slice.segments;
  do {
    std::int64_t k = *segment + slice.first;
    const std::int64_t end = k + slice.depth;
    do {
      prefetcher.advance();
      Vector columns[Vectors];
      STROP_UNROLL for (int v = 0; v < Vectors; ++v) columns[v] = load(weights + v * kLanes);
      STROP_UNROLL for (int r = 0; r < Rows; ++r) {
        const Vector factor = splat(rows[r][k]);
        STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
          sums[r * Vectors + v] = Factors::add_products(sums[r * Vectors + v], factor, columns[v]);
        }
      }
      weights += Vectors * kLanes;
    } while (++k != end);
  } while (++segment != slice.segments + slice.segment_count);
}

// Out of line, since few tiles need it and each would need many copies.
HWY_NOINLINE void store_ragged_column(const GemmCall& call, const std::int32_t* offsets, int rows,
                                      const float* values) {
  float* output = call.output + call.columns / kLanes * call.vector_stride;
  for (int r = 0; r < rows; ++r) {
    store_first(kFloats, load(values + r * kLanes), output + offsets[r], call.columns % kLanes);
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
HWY_NOINLINE void multiply_tiles(const GemmCall& call, DepthSlice& slice, int row, int end) {
  Prefetcher prefetcher = slice.prefetcher;
  for (; row != end; row += Rows) {
    const float* rows[Rows];
    STROP_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = call.input + call.input_rows[row + r];
    Vector sums[Rows * Vectors];
    if (slice.is_first) {
      STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) {
        sums[i] = load(call.panel + i % Vectors * kLanes);
      }
    } else {
      const float* kept = slice.sums + row * Vectors * kLanes;
      STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) sums[i] = load(kept + i * kLanes);
    }
    accumulate<Factors, Rows, Vectors>(slice, rows, prefetcher, sums);
    if (slice.is_last) {
      finish_tile<Rows, Vectors>(call, row, sums);
    } else {
      float* kept = slice.sums + row * Vectors * kLanes;
      STROP_UNROLL for (int i = 0; i < Rows * Vectors; ++i) store(sums[i], kept + i * kLanes);
    }
  }
  slice.prefetcher = prefetcher;
}

template <typename Factors, int Rows, int Vectors>
HWY_INLINE void multiply_short_tile(const GemmCall& call, DepthSlice& slice, int row, int rows) {
  if (rows == Rows) {
    multiply_tiles<Factors, Rows, Vectors>(call, slice, row, row + rows);
  } else if constexpr (Rows > 1) {
    multiply_short_tile<Factors, Rows - 1, Vectors>(call, slice, row, rows);
  }
}

template <typename Factors, int Vectors>
HWY_NOINLINE void multiply_slice(const GemmCall& call, DepthSlice& slice) {
  constexpr int kRows = rows_that_fit(Vectors);
  constexpr int kPanelRowBytes = Vectors * sizeof(Vector);
  const int tiles = (call.rows + kRows - 1) / kRows;
  const float* next =
      slice.weights + std::int64_t{slice.segment_count} * slice.depth * Vectors * kLanes;
  // A single row reads the weights as one stream, which the hardware fetches sooner if left alone.
  const int step = call.rows == 1 ? 0 : (kPanelRowBytes - 1) / tiles + 1;
  slice.prefetcher = {reinterpret_cast<const char*>(next), step};

  // A tile of few rows waits on its own sums, so the last two share what is left.
  const int whole = call.rows % kRows == 0 ? call.rows : std::max(tiles - 2, 0) * kRows;
  const int rest = call.rows - whole;
  const int last = tiles > 1 ? rest / 2 : 0;
  if (whole > 0) multiply_tiles<Factors, kRows, Vectors>(call, slice, 0, whole);
  multiply_short_tile<Factors, kRows, Vectors>(call, slice, whole, rest - last);
  multiply_short_tile<Factors, kRows, Vectors>(call, slice, call.rows - last, last);
  slice.weights = next;
}

template <typename Factors, int Vectors>
void multiply_panel(const GemmCall& call) {
  constexpr int kSliceSteps = 576;
  DepthSlice slice = {
      call.panel + Vectors * kLanes, call.segments, call.segment_count, 0, call.depth, true, true};
  const bool is_deep = call.segment_count * call.depth >= 2 * kSliceSteps;
  if (!is_deep || call.rows <= rows_that_fit(Vectors) || call.rows > kMaxRowBlock) {
    return multiply_slice<Factors, Vectors>(call, slice);
  }
  HWY_ALIGN float sums[kMaxRowBlock * Vectors * kLanes];
  slice.sums = sums;
  const int together = std::max(kSliceSteps / call.depth, 1);
  for (int segment = 0; segment < call.segment_count; segment += together) {
    slice.segments = call.segments + segment;
    slice.segment_count = std::min(together, call.segment_count - segment);
    for (slice.first = 0; slice.first < call.depth; slice.first += slice.depth) {
      const int left = call.depth - slice.first;
      slice.depth = left < 2 * kSliceSteps ? left : kSliceSteps;
      slice.is_last = segment + together >= call.segment_count && slice.depth == left;
      multiply_slice<Factors, Vectors>(call, slice);
      slice.is_first = false;
    }
  }
}

template <typename Factors>
void multiply(const GemmCall& call) {
  constexpr std::array kByWidth = {multiply_panel<Factors, 1>, multiply_panel<Factors, 2>,
                                   multiply_panel<Factors, 3>, multiply_panel<Factors, 4>};
  kByWidth[(call.columns - 1) / kLanes](call);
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
  return {name, needs, method, kRowsThatFit, 1, 1, product_slots, 1, convert, multiply<Factors>};
}

#if HWY_TARGET == HWY_AVX3
void multiply_bfloat16_on_amx(const GemmCall& call) {
  Bfloat16TileMultiplier<AmxTiles, kLanes>(call, finish_products).run();
}
#endif

// The times are as measured on Zen 5, and for the slow pairs on Sapphire Rapids.
constexpr GemmMicrokernel kGemmMicrokernels[] = {
    in_registers<Floats>("floats", 0, GemmMethod::Plain, 1),
#if HWY_TARGET == HWY_AVX3
    in_registers<Bfloat16Pairs>("slow bfloat16", kBfloat16Pairs, GemmMethod::Bfloat16, 4,
                                narrow_to_bfloat16),
    in_registers<Bfloat16Pairs>("bfloat16", kBfloat16Pairs | kQuickBfloat16, GemmMethod::Bfloat16,
                                1, narrow_to_bfloat16),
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
