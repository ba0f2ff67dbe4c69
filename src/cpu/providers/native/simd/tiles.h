#pragma once

// Multiplying int8 with AMX. The code is written against any class with the tile instructions, so
// that the tests can run it on a plain model of them.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "cpu/providers/native/simd/int8_layer.h"

namespace strop::cpu::native {

constexpr int kTileRows = 16;
constexpr int kTileRowBytes = 64;
constexpr int kTileColumns = kTileRowBytes / sizeof(std::int32_t);

/// `Tiles` has eight tiles of 16 rows of 64 bytes from its construction on, and these members:
///
///     load<T>(from, stride)     store<T>(to, stride)     multiply_add<Sums, Inputs, Weights>()
///
/// Two groups of pixels by up to two tiles of channels keep their sums in tiles 0 to 3. Tiles 4 and
/// 5 take the inputs, and 6 and 7 the weights. `Lanes` is that of the panels' vectors.
template <typename Tiles, int Lanes>
class TileMultiplier {
 public:
  static constexpr int kVectors = 2 * kTileColumns / Lanes;

  TileMultiplier(const Int8TileCall& call, FinishSums finish) : call_(call), finish_(finish) {}

  void run() {
    for (const Int8Panel& panel : call_.panels) {
      for (int vector = 0; vector < panel.vectors; ++vector) {
        const std::int32_t* bias =
            panel.constants + (vector * kPanelConstants + kPanelBias) * Lanes;
        std::copy_n(bias, Lanes, biases_.begin() + vector * Lanes);
      }
      for (std::span<const TilePixel> left = call_.pixels; !left.empty();) {
        const std::span<const TilePixel> first = take_group(left);
        const std::span<const TilePixel> second = take_group(left);
        if (panel.vectors * Lanes > kTileColumns) {
          multiply<true>(panel, first, second);
        } else {
          multiply<false>(panel, first, second);
        }
      }
    }
  }

 private:
  // A tile's rows lie evenly apart. Where it runs on into the next row of windows, the rows between
  // belong to no pixel, and their sums are dropped.
  std::span<const TilePixel> take_group(std::span<const TilePixel>& left) const {
    size_t count = 0;
    for (std::int64_t row = 0; row < kTileRows && count < left.size(); ++row) {
      if (left[count].input == left.front().input + row * call_.window_step) ++count;
    }
    const std::span<const TilePixel> group = left.first(count);
    left = left.subspan(count);
    return group;
  }

  template <bool IsWide>
  void multiply(const Int8Panel& panel, std::span<const TilePixel> first,
                std::span<const TilePixel> second) {
    const std::int64_t row_bytes = std::int64_t{panel.vectors} * Lanes * sizeof(std::int32_t);
    const auto* windows = reinterpret_cast<const std::int8_t*>(call_.patch) + panel.input;
    const auto* weights = static_cast<const std::int8_t*>(panel.weights);
    tiles_.template load<0>(biases_.data(), 0);
    tiles_.template load<1>(biases_.data() + kTileColumns, 0);
    tiles_.template load<2>(biases_.data(), 0);
    tiles_.template load<3>(biases_.data() + kTileColumns, 0);
    for (const std::int32_t step : panel.steps) {
      tiles_.template load<4>(windows + first.front().input + step, call_.window_step);
      tiles_.template load<6>(weights, row_bytes);
      tiles_.template multiply_add<0, 4, 6>();
      if constexpr (IsWide) {
        tiles_.template load<7>(weights + kTileRowBytes, row_bytes);
        tiles_.template multiply_add<1, 4, 7>();
      }
      weights += kTileRows * row_bytes;
      if (second.empty()) continue;
      tiles_.template load<5>(windows + second.front().input + step, call_.window_step);
      tiles_.template multiply_add<2, 5, 6>();
      if constexpr (IsWide) tiles_.template multiply_add<3, 5, 7>();
    }
    store_group<0, IsWide>(panel, first, row_bytes);
    if (!second.empty()) store_group<2, IsWide>(panel, second, row_bytes);
  }

  template <int Tile, bool IsWide>
  void store_group(const Int8Panel& panel, std::span<const TilePixel> group,
                   std::int64_t row_bytes) {
    tiles_.template store<Tile>(sums_.data(), row_bytes);
    if constexpr (IsWide) tiles_.template store<Tile + 1>(sums_.data() + kTileColumns, row_bytes);
    for (size_t start = 0, end = 1; start < group.size(); start = end++) {
      while (end < group.size() && group[end].input - group[end - 1].input == call_.window_step)
        ++end;
      const std::int64_t row = (group[start].input - group.front().input) / call_.window_step;
      finish_(call_, panel, group.subspan(start, end - start),
              sums_.data() + row * panel.vectors * Lanes);
    }
  }

  alignas(kTileRowBytes) std::array<std::int32_t, size_t{2} * kTileColumns> biases_ = {};
  alignas(kTileRowBytes) std::array<std::int32_t, size_t{2} * kTileColumns * kTileRows> sums_;
  const Int8TileCall& call_;
  FinishSums finish_;
  Tiles tiles_;
};

/// The row of the micro-kernel that `run` implements with a `TileMultiplier`.
constexpr Int8Microkernel tile_microkernel(int lanes, void (*run)(const Int8TileCall&)) {
  return {"amx",         kByteTiles,    Factors::SignedBytes,     Packing::ByWord,
          kTileRowBytes, 2 * kTileRows, 2 * kTileColumns / lanes, 0.04,
          run,           kTileRows};
}

}  // namespace strop::cpu::native
