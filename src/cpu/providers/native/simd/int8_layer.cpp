// The micro-kernels of int8 layers, and their table.

#include <algorithm>
#include <bit>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/int8_results.h"

#if HWY_TARGET == HWY_AVX3
#include "cpu/providers/native/simd/amx.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

HWY_INLINE Shorts as_shorts(Ints ints) { return hn::BitCast(kShorts, ints); }

// For unsigned inputs, on a CPU that cannot multiply bytes.
HWY_INLINE Ints add_widened_byte_products(Ints sums, Ints inputs, Ints weights) {
  constexpr hn::ScalableTag<std::uint16_t> kUnsigned;
  const auto pairs = hn::BitCast(kUnsigned, inputs);
  const Shorts even = hn::BitCast(kShorts, hn::And(pairs, hn::Set(kUnsigned, UINT8_MAX)));
  const Shorts odd = hn::BitCast(kShorts, hn::ShiftRight<8>(pairs));
  sums = add_pair_products(sums, even, hn::ShiftRight<8>(hn::ShiftLeft<8>(as_shorts(weights))));
  return add_pair_products(sums, odd, hn::ShiftRight<8>(as_shorts(weights)));
}

// A step adds weights to the sums of a block of pixels. These are its usual traits.
struct PlainStep {
  static constexpr int kOffsets = 1;  // Places of each window that it reads.
  static constexpr int kWords = 1;    // Of weights, for each channel.
  static constexpr int kFewestPixels = 1;
  static constexpr int kPartials = 1;  // Vectors that one vector of sums takes while the steps run.

  template <int P, int V>
  static HWY_INLINE void begin(const Ints (&biases)[V], Ints (&partials)[P][V]) {
    STROP_UNROLL for (int i = 0; i < P * V; ++i) partials[i / V][i % V] = biases[i % V];
  }

  template <int P, int V>
  static HWY_INLINE void end(const Ints (&partials)[P][V], Ints (&sums)[P][V]) {
    STROP_UNROLL for (int i = 0; i < P * V; ++i) sums[i / V][i % V] = partials[i / V][i % V];
  }
};

template <Ints (*AddProducts)(Ints, Ints, Ints), int Pixels, int Vectors>
struct DenseStep : PlainStep {
  static constexpr int kPixels = Pixels;
  static constexpr int kVectors = Vectors;

  template <int P, int V>
  static HWY_INLINE void add(const std::int8_t* const (&windows)[P], const std::int32_t* offsets,
                             const Ints (&weights)[V], Ints (&sums)[P][V]) {
    STROP_UNROLL for (int p = 0; p < P; ++p) {
      const Ints word = splat_word(windows[p] + offsets[0]);
      STROP_UNROLL for (int v = 0; v < V; ++v) sums[p][v] =
          AddProducts(sums[p][v], word, weights[v]);
    }
  }
};

struct DepthwisePairStep : PlainStep {
  static constexpr int kPixels = 4;
  static constexpr int kVectors = 2;
  static constexpr int kOffsets = 2;

  template <int P>
  static HWY_INLINE void add(const std::int8_t* const (&windows)[P], const std::int32_t* offsets,
                             const Ints (&weights)[2], Ints (&sums)[P][2]) {
    STROP_UNROLL for (int p = 0; p < P; ++p) {
      Shorts first = hn::BitCast(kShorts, hn::LoadU(kBytes, windows[p] + offsets[0]));
      Shorts second = hn::BitCast(kShorts, hn::LoadU(kBytes, windows[p] + offsets[1]));
      keep_in_register(first);
      keep_in_register(second);
      const Shorts lower = hn::InterleaveLower(kShorts, first, second);
      const Shorts upper = hn::InterleaveUpper(kShorts, first, second);
      sums[p][0] = add_pair_products(sums[p][0], lower, as_shorts(weights[0]));
      sums[p][1] = add_pair_products(sums[p][1], upper, as_shorts(weights[1]));
    }
  }
};

#if HWY_TARGET != HWY_SSE4
struct DepthwiseQuadStep : PlainStep {
  static constexpr int kPixels = kRegisters == 32 ? 4 : 2;
  static constexpr int kVectors = 4;
  static constexpr int kOffsets = 4;

  template <int P>
  static HWY_INLINE void add(const std::int8_t* const (&windows)[P], const std::int32_t* offsets,
                             const Ints (&weights)[4], Ints (&sums)[P][4]) {
    STROP_UNROLL for (int p = 0; p < P; ++p) {
      Bytes taps[4];
      STROP_UNROLL for (int i = 0; i < 4; ++i) {
        taps[i] = hn::LoadU(kBytes, windows[p] + offsets[i]);
        keep_in_register(taps[i]);
      }
      Ints words[4];
      interleave_bytes(taps, words);
      STROP_UNROLL for (int v = 0; v < 4; ++v) {
        sums[p][v] = add_byte_products(sums[p][v], words[v], weights[v]);
      }
    }
  }
};
#endif

#if HWY_TARGET == HWY_AVX3
// With one vector of sums, loading a word for each product is what takes the time. So this loads
// two words at once, and keeps two sums for each channel.
struct NarrowStep : PlainStep {
  static constexpr int kPixels = 8;
  static constexpr int kVectors = 1;
  static constexpr int kWords = 2;
  static constexpr int kPartials = 2;

  template <int P>
  static HWY_INLINE void begin(const Ints (&biases)[1], Ints (&partials)[P][2]) {
    constexpr hn::Half<decltype(kInts)> kHalf;
    const Ints halves[] = {{_mm512_cvtepu32_epi64(hn::LowerHalf(kHalf, biases[0]).raw)},
                           {_mm512_cvtepu32_epi64(hn::UpperHalf(kHalf, biases[0]).raw)}};
    PlainStep::begin(halves, partials);
  }

  template <int P>
  static HWY_INLINE void add(const std::int8_t* const (&windows)[P], const std::int32_t* offsets,
                             const Ints (&weights)[2], Ints (&partials)[P][2]) {
    STROP_UNROLL for (int p = 0; p < P; ++p) {
      std::int64_t bytes = 0;
      __builtin_memcpy(&bytes, windows[p] + offsets[0], sizeof(bytes));
      const Ints words = hn::BitCast(kInts, hn::Set(kLongs, bytes));
      partials[p][0] = add_byte_products(partials[p][0], words, weights[0]);
      partials[p][1] = add_byte_products(partials[p][1], words, weights[1]);
    }
  }

  template <int P>
  static HWY_INLINE void end(const Ints (&partials)[P][2], Ints (&sums)[P][1]) {
    STROP_UNROLL for (int p = 0; p < P; ++p) {
      const auto [lower, upper] = partials[p];
      sums[p][0] = hn::Add(hn::ConcatEven(kInts, upper, lower), hn::ConcatOdd(kInts, upper, lower));
    }
  }
};
#endif

#if HWY_ARCH_ARM
// SMMLA multiplies eight bytes of two pixels by those of two channels. While the steps run, each
// vector of sums holds such a square.
struct MatrixStep : PlainStep {
  static constexpr int kPixels = 8;
  static constexpr int kVectors = 2;
  static constexpr int kWords = 2;
  static constexpr int kFewestPixels = 2;

  template <int P, int V>
  static HWY_INLINE void begin(const Ints (&biases)[V], Ints (&partials)[P][V]) {
    PlainStep::begin(biases, partials);
    regroup(partials);
  }

  template <int P, int V>
  static HWY_INLINE void end(const Ints (&partials)[P][V], Ints (&sums)[P][V]) {
    PlainStep::end(partials, sums);
    regroup(sums);
  }

  // Turns two pixels' sums into squares, and back.
  template <int P, int V>
  static HWY_INLINE void regroup(Ints (&sums)[P][V]) {
    STROP_UNROLL for (int i = 0; i < P / 2 * V; ++i) {
      Ints& upper = sums[i / V * 2][i % V];
      Ints& lower = sums[i / V * 2 + 1][i % V];
      const Ints left = hn::ConcatLowerLower(kInts, lower, upper);
      lower = hn::ConcatUpperUpper(kInts, lower, upper);
      upper = left;
    }
  }

  template <int P, int V>
  static HWY_INLINE void add(const std::int8_t* const (&windows)[P], const std::int32_t* offsets,
                             const Ints (&weights)[2 * V], Ints (&sums)[P][V]) {
    STROP_UNROLL for (int p = 0; p < P; p += 2) {
      const int8x16_t inputs =
          vcombine_s8(vld1_s8(windows[p] + offsets[0]), vld1_s8(windows[p + 1] + offsets[0]));
      STROP_UNROLL for (int i = 0; i < 2 * V; ++i) {
        asm(STROP_ARM_EXTENSION("i8mm") "smmla %0.4s, %1.16b, %2.16b"
            : "+w"(sums[p + i % 2][i / 2].raw)
            : "w"(inputs), "w"(weights[i].raw));
      }
    }
  }
};
#endif

// A narrow panel takes more pixels at once, or it would wait for its few sums.
template <typename Step, int Vectors>
constexpr int kBlockPixels =
    std::max(Step::kPixels, std::min(8, Step::kPixels* Step::kVectors / Vectors));

// Takes the step at `offsets`, and moves both that and `weights` on to the next.
template <typename Step, int Vectors, int P, int V>
HWY_INLINE void take_step(const std::int8_t* const (&windows)[P], const std::int32_t*& offsets,
                          const std::int32_t*& weights, Ints (&partials)[P][V]) {
  std::int32_t own_offsets[Step::kOffsets];
  STROP_UNROLL for (std::int32_t& offset : own_offsets) offset = *offsets++;
  Ints own_weights[Step::kWords * Vectors];
  STROP_UNROLL for (Ints& vector : own_weights) {
    vector = hn::Load(kInts, weights);
    weights += kLanes;
  }
  Step::add(windows, own_offsets, own_weights, partials);
}

// A lone pixel waits for the weights, which lie in the order of use through panels and layers.
template <size_t Bytes>
HWY_INLINE void fetch_ahead(const std::int32_t* weights) {
  constexpr size_t kDistance = 3072;
  constexpr size_t kCacheLine = 64;
  STROP_UNROLL for (size_t line = 0; line < Bytes; line += kCacheLine) {
    __builtin_prefetch(
        std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(weights) + kDistance + line));
  }
}

// `upcoming` is 0, or the address of weights to fetch meanwhile at a quarter of the pace of its
// own.
template <typename Step, int Vectors, int P, int V>
HWY_INLINE void take_steps(const Int8Panel& panel, const std::int8_t* const (&windows)[P],
                           std::uintptr_t upcoming, Ints (&partials)[P][V]) {
  const auto* weights = static_cast<const std::int32_t*>(panel.weights);
  const std::int32_t* offsets = panel.steps.data();
  const std::int32_t* end = offsets + panel.steps.size();
  if constexpr (P == 1 && Step::kOffsets == 1) {
    // A lone pixel would wait for its own sums, so every other step goes to a second set.
    Ints others[1][V];
    STROP_UNROLL for (Ints& vector : others[0]) vector = hn::Zero(kInts);
    while (end - offsets >= 2) {
      fetch_ahead<2 * sizeof(Ints) * Step::kWords * Vectors>(weights);
      take_step<Step, Vectors>(windows, offsets, weights, partials);
      take_step<Step, Vectors>(windows, offsets, weights, others);
    }
    STROP_UNROLL for (int v = 0; v < V; ++v) partials[0][v] = hn::Add(partials[0][v], others[0][v]);
  }
  if (upcoming == 0) {
    while (offsets != end) take_step<Step, Vectors>(windows, offsets, weights, partials);
    return;
  }
  for (; offsets != end; upcoming += sizeof(Ints) * Step::kWords * Vectors / 4) {
    __builtin_prefetch(std::bit_cast<const void*>(upcoming), 0, 2);
    take_step<Step, Vectors>(windows, offsets, weights, partials);
  }
}

template <typename Step, int Pixels, int Vectors>
HWY_INLINE void run_pixel_block(const Int8TileCall& call, const Int8Panel& panel,
                                const TilePixel* pixels, std::uintptr_t upcoming) {
  // A step that takes pixels in pairs computes a single one twice.
  constexpr int kRows = std::max(Pixels, Step::kFewestPixels);
  const auto* patch = reinterpret_cast<const std::int8_t*>(call.patch) + panel.input;
  const std::int8_t* windows[kRows];
  STROP_UNROLL for (int p = 0; p < kRows; ++p) {
    windows[p] = patch + pixels[p % Pixels].input;
    asm("" : "+r"(windows[p]));  // Or the compiler adds up the address again at each step.
  }
  Ints biases[Vectors];
  STROP_UNROLL for (int v = 0; v < Vectors; ++v) biases[v] = panel_constant(panel, v, kPanelBias);
  Ints partials[kRows][Step::kPartials * Vectors];
  Step::begin(biases, partials);

  take_steps<Step, Vectors>(panel, windows, upcoming, partials);
  Ints sums[kRows][Vectors];
  Step::end(partials, sums);
  if constexpr (kRows == Pixels) {
    if (finishes_in_registers<Vectors>(call)) return store_results(sums, call, panel, pixels);
  }
  hand_over_sums<Pixels>(sums, call, panel, pixels);
}

// In a full dense panel, the first four blocks each fetch a quarter of the next panel's weights,
// which lie behind this one's.
template <typename Step, int Pixels, int Vectors>
HWY_NOINLINE void run_pixel_blocks(const Int8TileCall& call, const Int8Panel& panel,
                                   const TilePixel* pixels, size_t blocks) {
  constexpr bool kFetches =
      Step::kOffsets == 1 && Vectors == Step::kVectors && Vectors > 1 && Pixels == Step::kPixels;
  const size_t quarter = panel.steps.size() * Step::kWords * Vectors * sizeof(Ints) / 4;
  for (size_t block = 0; block < blocks; ++block) {
    const std::uintptr_t upcoming =
        kFetches && block < 4 ? std::bit_cast<std::uintptr_t>(panel.weights) + (4 + block) * quarter
                              : 0;
    run_pixel_block<Step, Pixels, Vectors>(call, panel, pixels + block * Pixels, upcoming);
  }
}

// Blocks of `Pixels`, and then the rest in smaller ones.
template <typename Step, int Vectors, int Pixels = kBlockPixels<Step, Vectors>>
HWY_INLINE void run_int8_panel(const Int8TileCall& call, const Int8Panel& panel,
                               std::span<const TilePixel> pixels) {
  const size_t blocks = pixels.size() / Pixels;
  if (blocks > 0) run_pixel_blocks<Step, Pixels, Vectors>(call, panel, pixels.data(), blocks);
  if constexpr (Pixels > 1) {
    constexpr int kFewer = static_cast<int>(std::bit_floor(Pixels - 1U));
    run_int8_panel<Step, Vectors, kFewer>(call, panel, pixels.subspan(blocks * Pixels));
  }
}

template <typename Step, int Vectors>
HWY_INLINE void run_panel_of_width(const Int8TileCall& call, const Int8Panel& panel) {
  if constexpr (Vectors > 1 && Step::kOffsets == 1) {
    if (panel.vectors < Vectors) return run_panel_of_width<Step, Vectors / 2>(call, panel);
  }
  run_int8_panel<Step, Vectors>(call, panel, call.pixels);
}

template <typename Step>
void run_int8_panels(const Int8TileCall& call) {
  for (const Int8Panel& panel : call.panels) run_panel_of_width<Step, Step::kVectors>(call, panel);
}

template <typename Step>
constexpr Int8Microkernel row(std::string_view name, Features needs, Factors factors,
                              Packing packing, double work) {
  return {name,
          needs,
          factors,
          packing,
          Step::kWords * 4 / element_bytes(factors),
          Step::kPixels,
          Step::kVectors,
          work,
          run_int8_panels<Step>,
          Step::kFewestPixels};
}

#if HWY_TARGET == HWY_AVX3
void run_on_tiles(const Int8TileCall& call) {
  TileMultiplier<AmxTiles, kLanes>(call, finish_sums).run();
}
#endif

[[maybe_unused]] constexpr Factors kByteFactors =
    HWY_ARCH_X86 ? Factors::UnsignedBytes : Factors::SignedBytes;
using enum Packing;

// Arm has no instruction that multiplies shorts and adds them in pairs, as x86's `pmaddwd` does.
constexpr double kPairWork = HWY_ARCH_ARM ? 2 : 0.5;

constexpr Int8Microkernel kMicrokernels[] = {
    row<DenseStep<add_short_products, 6, 2>>("pairs", 0, Factors::Shorts, ByWord, kPairWork),
    row<DenseStep<add_widened_byte_products, 3, 2>>("widened", 0, Factors::UnsignedBytes, ByWord,
                                                    1.5 * kPairWork),
    row<DepthwisePairStep>("depthwise_pairs", 0, Factors::Shorts, Depthwise, 1),
#if HWY_ARCH_X86
    row<DenseStep<add_bounded_byte_products, 2, 2>>("bounded", 0, Factors::UnsignedBytes, Bounded,
                                                    0.6),
#endif
#if HWY_TARGET != HWY_SSE4
    row<DenseStep<add_byte_products, 6, kRegisters / 8>>("quads", kByteProducts, kByteFactors,
                                                         ByWord, 0.25),
    row<DepthwiseQuadStep>("depthwise_quads", kByteProducts, kByteFactors, Depthwise, 0.75),
    {"depthwise_rows", kByteProducts, kByteFactors, DepthwiseRows, 4, 1, 4, 0.45,
     run_depthwise_rows, 1, 8},
#endif
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    row<DenseStep<add_fused_pair_products, 6, 2>>("fused_pairs", kByteProducts, Factors::Shorts,
                                                  ByWord, 0.45),
#endif
#if HWY_ARCH_ARM
    row<MatrixStep>("i8mm", kByteMatrices, Factors::SignedBytes, ByChannel, 0.15),
#endif
#if HWY_TARGET == HWY_AVX3
    row<NarrowStep>("narrow_quads", kByteProducts, kByteFactors, ByChannel, 0.26),
    tile_microkernel(kLanes, run_on_tiles),
#endif
};

}  // namespace

std::span<const Int8Microkernel> int8_microkernels() { return kMicrokernels; }

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
