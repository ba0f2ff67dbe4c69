#pragma once

// Multiplying bfloat16 with AMX. Like simd/tiles.h, it is written against any class with the tile
// instructions, so that the tests can run it on a plain model of them.

#include <algorithm>
#include <array>
#include <cstdint>

#include "cpu/providers/native/simd/gemm.h"
#include "cpu/providers/native/simd/tiles.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {

/// Blocks of 32 rows by 32 columns keep their sums in tiles 0 to 3. Tiles 4 and 5 take the rows,
/// and 6 and 7 the weights, so each load feeds two products. `Lanes` is that of the panels'
/// vectors.
template <typename Tiles, int Lanes>
class Bfloat16TileMultiplier {
 public:
  static constexpr int kSide = 2 * kTileRows;

  Bfloat16TileMultiplier(const GemmCall& call, FinishProducts finish)
      : call_(call),
        finish_(finish),
        width_(round_up(call.columns, Lanes)),
        row_words_(call.rows > 1 ? call.input_rows[1] - call.input_rows[0] : 0),
        ahead_(reinterpret_cast<const char*>(call.panel + (call.depth + 1) * width_)),
        lines_ahead_(
            ceil_div(ceil_div(width_, kTileColumns) * kTileRows, ceil_div(call.rows, kSide))) {}

  void run() {
    const bool is_wide = call_.columns > kTileColumns;
    for (int row = 0; row < call_.rows; row += kSide) {
      if (call_.rows - row > kTileRows) {
        is_wide ? multiply<true, true>(row) : multiply<true, false>(row);
      } else {
        is_wide ? multiply<false, true>(row) : multiply<false, false>(row);
      }
    }
    finish_up_to(kSide);
  }

 private:
  static constexpr std::int64_t kWordBytes = sizeof(float);

  template <bool IsTall, bool IsWide>
  void multiply(int row) {
    constexpr int kRowsFinishedPerStep = 8;
    const float* upper = call_.input + call_.input_rows[row];
    const float* weights = call_.panel + width_;
    tiles_.template load<0>(call_.panel, 0);
    if constexpr (IsWide) tiles_.template load<1>(call_.panel + kTileColumns, 0);
    if constexpr (IsTall) tiles_.template load<2>(call_.panel, 0);
    if constexpr (IsTall && IsWide) tiles_.template load<3>(call_.panel + kTileColumns, 0);
    for (int step = 0; step < call_.depth; step += kTileColumns, weights += kTileRows * width_) {
      tiles_.template load<4>(upper + step, row_words_ * kWordBytes);
      tiles_.template load<6>(weights, width_ * kWordBytes);
      tiles_.template multiply_add_bfloat16<0, 4, 6>();
      if constexpr (IsWide) {
        tiles_.template load<7>(weights + kTileColumns, width_ * kWordBytes);
        tiles_.template multiply_add_bfloat16<1, 4, 7>();
      }
      if constexpr (IsTall) {
        tiles_.template load<5>(upper + kTileRows * row_words_ + step, row_words_ * kWordBytes);
        tiles_.template multiply_add_bfloat16<2, 5, 6>();
        if constexpr (IsWide) tiles_.template multiply_add_bfloat16<3, 5, 7>();
      }
      // While the tiles multiply, the vector units finish the block before.
      fetch_next_panel();
      finish_up_to(kRowsFinishedPerStep);
    }
    finish_up_to(kSide);

    float* lower = sums_.data() + kTileRows * kSide;
    tiles_.template store<0>(sums_.data(), kSide * kWordBytes);
    if constexpr (IsWide) tiles_.template store<1>(sums_.data() + kTileColumns, kSide * kWordBytes);
    if constexpr (IsTall) tiles_.template store<2>(lower, kSide * kWordBytes);
    if constexpr (IsTall && IsWide)
      tiles_.template store<3>(lower + kTileColumns, kSide * kWordBytes);
    stored_rows_ = std::min(row + kSide, call_.rows);
  }

  void fetch_next_panel() {
    for (std::int64_t line = 0; line < lines_ahead_; ++line, ahead_ += kTileRowBytes) {
      __builtin_prefetch(ahead_, /*write=*/0, /*second-level cache=*/2);
    }
  }

  void finish_up_to(int rows) {
    rows = std::min(rows, stored_rows_ - finished_rows_);
    if (rows == 0) return;
    finish_(call_, finished_rows_, rows, sums_.data() + finished_rows_ % kSide * kSide, kSide);
    finished_rows_ += rows;
  }

  alignas(kTileRowBytes) std::array<float, size_t{kSide} * kSide> sums_;
  const GemmCall& call_;
  FinishProducts finish_;
  std::int64_t width_;
  std::int64_t row_words_;
  const char* ahead_;
  std::int64_t lines_ahead_;  // Fetched with each step.
  int stored_rows_ = 0;
  int finished_rows_ = 0;
  Tiles tiles_;
};

/// The row of the micro-kernel that `run` implements with a `Bfloat16TileMultiplier`. At their peak
/// the tiles take an eighth of a slot; this allows as much again for feeding them.
constexpr GemmMicrokernel bfloat16_tile_microkernel(int lanes, void (*convert)(const ConvertCall&),
                                                    void (*run)(const GemmCall&)) {
  TileRows rows = {};
  std::fill_n(rows.begin(), 2 * kTileColumns / lanes, 2 * kTileRows);
  return {.name = "amx",
          .needs = kBfloat16Tiles,
          .method = GemmMethod::Bfloat16,
          .tile_rows = rows,
          .row_multiple = kTileRows,
          .step_multiple = kTileColumns,
          .product_slots = 0.25,
          .load_slots = 0.125,
          .convert = convert,
          .run = run};
}

}  // namespace strop::cpu::native
