#include "cortex_m/bench/board.h"

#include <array>

#include "support/error.h"

namespace strop::cortex_m {

const Board& board_for(const Core& core) {
  // QEMU has no M0+: its code runs on an M3, with unaligned accesses made to fault.
  static constexpr std::array<Board, 5> kBoards = {{
      {"cortex-m0plus", "mps2-an385", 0x00000000, 0x00000400, 0x21000000, 0x40028014, 25},
      {"cortex-m4", "mps2-an386", 0x00000000, 0x00000400, 0x21000000, 0x40028014, 25},
      {"cortex-m7", "mps2-an500", 0x00000000, 0x00000400, 0x60000000, 0x40028014, 25},
      {"cortex-m33", "mps2-an505", 0x10000000, 0x10000400, 0x80000000, 0x50302014, 20},
      {"cortex-m55", "mps3-an547", 0x00000000, 0x21000000, 0x60000000, 0x49302014, 20},
  }};
  for (const Board& board : kBoards) {
    if (board.core == core.name) return board;
  }
  fail_internally("a core has no board");
}

}  // namespace strop::cortex_m
