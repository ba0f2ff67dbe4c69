#pragma once

// A plain model of AMX's tile instructions, after Intel's pseudo-code, so that the micro-kernel
// that uses them is tested on any machine.

#include <array>
#include <cstring>

#include "cpu/providers/native/instruction_set.h"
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

}  // namespace strop::test
