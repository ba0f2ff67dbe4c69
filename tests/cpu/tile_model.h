#pragma once

// A plain model of AMX's tile instructions, after Intel's pseudo-code, so that the micro-kernels
// that use them are tested on any machine.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "cpu/providers/native/instruction_set.h"
#include "cpu/providers/native/simd/bfloat16_tiles.h"
#include "cpu/providers/native/simd/tiles.h"

namespace strop::test {

class ModelledTiles {
 public:
  template <int Tile>
  void load(const void* from, std::int64_t stride) {
    for (int row = 0; row < kRows; ++row) {
      std::memcpy(tiles_[Tile][row].data(), static_cast<const char*>(from) + row * stride, kBytes);
    }
  }

  template <int Tile>
  void store(void* to, std::int64_t stride) {
    for (int row = 0; row < kRows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * stride, tiles_[Tile][row].data(), kBytes);
    }
  }

  /// TDPBSSD: row k of the weights holds, for each column, the factors of an input row's word k.
  template <int Sums, int Inputs, int Weights>
  void multiply_add() {
    for (int row = 0; row < kRows; ++row) {
      std::array<std::uint32_t, kBytes / 4> sums{};
      std::memcpy(sums.data(), tiles_[Sums][row].data(), kBytes);
      for (int k = 0; k < kBytes; ++k) {
        const std::int8_t input = tiles_[Inputs][row][k];
        for (size_t column = 0; column < sums.size(); ++column) {
          sums[column] += input * tiles_[Weights][k / 4][4 * column + k % 4];
        }
      }
      std::memcpy(tiles_[Sums][row].data(), sums.data(), kBytes);
    }
  }

  /// TDPBF16PS: the same with pairs of bfloat16. The first and the second of each pair are summed
  /// apart, and only then added to the old sum. Denormals count as zero, going in and coming out.
  template <int Sums, int Inputs, int Weights>
  void multiply_add_bfloat16() {
    using Halves = std::array<std::uint16_t, kBytes / 2>;
    using Floats = std::array<float, kBytes / 4>;
    const auto flushed = [](float x) { return std::abs(x) < 0x1p-126F ? 0 : x; };
    const auto widened = [&](const std::array<std::int8_t, kBytes>& row) {
      std::array<float, kBytes / 2> numbers{};
      std::ranges::transform(std::bit_cast<Halves>(row), numbers.begin(), [&](std::uint32_t half) {
        return flushed(std::bit_cast<float>(half << 16U));
      });
      return numbers;
    };
    std::array<std::array<float, kBytes / 2>, kRows> weights{};
    std::ranges::transform(tiles_[Weights], weights.begin(), widened);
    for (int row = 0; row < kRows; ++row) {
      const auto inputs = widened(tiles_[Inputs][row]);
      std::array<float, kBytes / 2> parts{};
      for (size_t k = 0; k < kRows; ++k) {
        for (size_t i = 0; i < parts.size(); ++i) {
          // The product is exact, so this rounds once, as a fused multiply-add does.
          parts[i] = flushed(parts[i] + inputs[2 * k + i % 2] * weights[k][i]);
        }
      }
      auto sums = std::bit_cast<Floats>(tiles_[Sums][row]);
      for (size_t n = 0; n < sums.size(); ++n) {
        sums[n] = flushed(flushed(sums[n]) + flushed(parts[2 * n] + parts[2 * n + 1]));
      }
      std::memcpy(tiles_[Sums][row].data(), sums.data(), kBytes);
    }
  }

 private:
  static constexpr int kRows = 16;
  static constexpr int kBytes = 64;

  std::array<std::array<std::array<std::int8_t, kBytes>, kRows>, 8> tiles_{};
};

template <int Lanes>
void run_on_modelled_tiles(const cpu::native::Int8TileCall& call) {
  const cpu::native::FinishSums finish = cpu::native::best_instruction_set()->routines.finish_sums;
  cpu::native::TileMultiplier<ModelledTiles, Lanes>(call, finish).run();
}

/// The best instruction set, with the model as the choice for all layers that tiles can take. Tiles
/// need vectors of 8 or 16 lanes; any other set stays as it is.
inline cpu::native::InstructionSet with_modelled_tiles(cpu::native::InstructionSet best) {
  using namespace cpu::native;
  Routines& routines = best.routines;
  if (routines.lanes < 8) return best;
  static std::vector<Int8Microkernel> rows(routines.int8_microkernels.begin(),
                                           routines.int8_microkernels.end());
  std::erase_if(rows, [](const Int8Microkernel& row) { return row.factors != Factors::Shorts; });
  for (Int8Microkernel& row : rows) row.work = 1e9;
  rows.push_back(tile_microkernel(
      routines.lanes, routines.lanes == 8 ? run_on_modelled_tiles<8> : run_on_modelled_tiles<16>));
  routines.int8_microkernels = rows;
  routines.features |= kByteTiles;
  return {"modelled AMX", routines};
}

template <int Lanes>
void run_on_modelled_bfloat16_tiles(const cpu::native::GemmCall& call) {
  const auto finish = cpu::native::best_instruction_set()->routines.finish_products;
  cpu::native::Bfloat16TileMultiplier<ModelledTiles, Lanes>(call, finish).run();
}

/// For a CPU that has no instruction for it. Ties go to the even number.
inline void narrow_plainly(const cpu::native::ConvertCall& call) {
  for (int row = 0; row < call.rows; ++row) {
    std::vector<std::uint16_t> halves;
    for (const std::int32_t segment : std::span(call.segments, call.segment_count)) {
      for (const float x : std::span(call.input + call.input_rows[row] + segment, call.depth)) {
        const auto bits = std::bit_cast<std::uint32_t>(x);
        halves.push_back((bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U);
      }
    }
    halves.resize(size_t{2} * call.steps);
    std::memcpy(call.words + row * call.row_words, halves.data(), call.steps * sizeof(float));
  }
}

/// The best instruction set, with the model as its only way to multiply bfloat16. Its vectors must
/// have 8 or 16 lanes.
inline cpu::native::InstructionSet with_modelled_bfloat16_tiles() {
  using namespace cpu::native;
  Routines routines = best_instruction_set()->routines;
  const auto convert = has_all(routines.features, kBfloat16Pairs)
                           ? routines.gemm_microkernels.back().convert
                           : narrow_plainly;
  static const std::array rows = {
      routines.gemm_microkernels.front(),
      bfloat16_tile_microkernel(routines.lanes, convert,
                                routines.lanes == 8 ? run_on_modelled_bfloat16_tiles<8>
                                                    : run_on_modelled_bfloat16_tiles<16>)};
  routines.gemm_microkernels = rows;
  routines.features |= kBfloat16Tiles;
  return {"modelled AMX", routines};
}

}  // namespace strop::test
