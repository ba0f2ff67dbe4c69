#pragma once

// The tile instructions of Intel's AMX, for simd/tiles.h and simd/bfloat16_tiles.h. They are
// written in assembly because GCC 12's intrinsics do not tell the compiler which memory they read.

#include <cstdint>
#include <cstring>

#include "cpu/providers/native/simd/tiles.h"

namespace strop::cpu::native {

class AmxTiles {
 public:
  // Configuring is slow, so a thread does it once, and again only if another library has meanwhile.
  // Tiles that were never configured store a configuration of zeros.
  AmxTiles() {
    Configuration current;
    asm volatile("sttilecfg %0" : "=m"(current));
    if (std::memcmp(&current, &kWholeTiles, sizeof(current)) != 0)
      asm volatile("ldtilecfg %0" : : "m"(kWholeTiles));
  }

  template <int Tile>
  void load(const void* from, std::int64_t stride) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(Tile) : "memory");
  }

  template <int Tile>
  void store(void* to, std::int64_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" : : "r"(to), "r"(stride), "i"(Tile) : "memory");
  }

  template <int Sums, int Inputs, int Weights>
  void multiply_add() {
    asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(Inputs), "i"(Weights));
  }

  template <int Sums, int Inputs, int Weights>
  void multiply_add_bfloat16() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(Inputs), "i"(Weights));
  }

 private:
  struct alignas(kTileRowBytes) Configuration {
    std::uint8_t palette;
    std::uint8_t start_row_and_reserved[15];
    std::uint16_t row_bytes[16];
    std::uint8_t rows[16];
  };
  static constexpr Configuration kWholeTiles = {
      1, {}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
};

}  // namespace strop::cpu::native
