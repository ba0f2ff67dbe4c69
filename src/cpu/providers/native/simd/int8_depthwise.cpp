// The micro-kernel for the commonest depthwise layers. It goes down each column of a tile, and so
// brings each row of the input into words only once for all the windows that read it.

#include "cpu/providers/native/simd/int8_results.h"

#if HWY_TARGET != HWY_SSE4
HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

using PanelOfInts = Ints[4];

// Reads the rows under a column of windows.
class ColumnReader {
 public:
  HWY_INLINE ColumnReader(const std::byte* window, std::span<const std::int32_t> steps)
      : row_(reinterpret_cast<const std::int8_t*>(window) + steps[0]),
        second_tap_(steps[1] - steps[0]),
        third_tap_(steps[2] - steps[0]),
        row_bytes_(steps[4] - steps[0]) {}

  // The fourth byte of a word is multiplied by zero.
  HWY_INLINE void next(PanelOfInts& words) {
    Bytes first = hn::LoadU(kBytes, row_);
    Bytes second = hn::LoadU(kBytes, row_ + second_tap_);
    Bytes third = hn::LoadU(kBytes, row_ + third_tap_);
    keep_in_register(first);
    keep_in_register(second);
    keep_in_register(third);
    interleave_bytes({first, second, third, third}, words);
    row_ += row_bytes_;
  }

 private:
  const std::int8_t* row_;
  std::ptrdiff_t second_tap_;
  std::ptrdiff_t third_tap_;
  std::ptrdiff_t row_bytes_;
};

HWY_INLINE void add_row(const PanelOfInts& sums, const PanelOfInts& words,
                        const PanelOfInts& weights, PanelOfInts& result) {
  STROP_UNROLL for (int v = 0; v < 4; ++v) {
    result[v] = add_byte_products(sums[v], words[v], weights[v]);
  }
}

HWY_INLINE void begin_window(const Int8Panel& panel, const PanelOfInts& words,
                             const PanelOfInts& weights, PanelOfInts& sums) {
  STROP_UNROLL for (int v = 0; v < 4; ++v) sums[v] = panel_constant(panel, v, kPanelBias);
  add_row(sums, words, weights, sums);
}

// The call and the panel are copies, since storing bytes could otherwise change any of them.
template <int Stride, bool InRegisters>
HWY_NOINLINE void run_columns(const Int8TileCall& shared_call, const Int8Panel& shared_panel) {
  const Int8TileCall call = shared_call;
  const Int8Panel panel = shared_panel;
  PanelOfInts weights[3];
  STROP_UNROLL for (int i = 0; i < 12; ++i) {
    weights[i / 4][i % 4] =
        hn::Load(kInts, static_cast<const std::int32_t*>(panel.weights) + i * kLanes);
  }
  const std::int64_t count = std::ssize(call.pixels);
  for (std::int64_t column = 0; column < std::min(call.row_pixels, count); ++column) {
    ColumnReader rows(call.patch + panel.input + call.pixels[column].input, panel.steps);
    PanelOfInts words;
    PanelOfInts upper;  // The sums so far of the window that ends next, and of the one below it.
    PanelOfInts lower;
    rows.next(words);
    begin_window(panel, words, weights[0], Stride == 1 ? lower : upper);
    if constexpr (Stride == 1) {
      rows.next(words);
      add_row(lower, words, weights[1], upper);
      begin_window(panel, words, weights[0], lower);
    }
    for (std::int64_t pixel = column; pixel < count; pixel += call.row_pixels) {
      if constexpr (Stride == 2) {
        rows.next(words);
        add_row(upper, words, weights[1], upper);
      }
      rows.next(words);
      PanelOfInts sums[1];
      add_row(upper, words, weights[2], sums[0]);
      if constexpr (Stride == 1) add_row(lower, words, weights[1], upper);
      begin_window(panel, words, weights[0], Stride == 1 ? lower : upper);
      if constexpr (InRegisters) {
        store_results(sums, call, panel, &call.pixels[pixel]);
      } else {
        hand_over_sums<1>(sums, shared_call, shared_panel, &call.pixels[pixel]);
      }
    }
  }
}

template <int Stride>
void run_columns_of_panels(const Int8TileCall& call) {
  const auto run =
      finishes_in_registers<4>(call) ? run_columns<Stride, true> : run_columns<Stride, false>;
  for (const Int8Panel& panel : call.panels) run(call, panel);
}

}  // namespace

void run_depthwise_rows(const Int8TileCall& call) {
  if (call.row_stride == 1) return run_columns_of_panels<1>(call);
  run_columns_of_panels<2>(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
