#pragma once

// Cuts a sweep so that a tile's patch stays in the cache.

#include <vector>

#include "cpu/providers/native/int8/method.h"
#include "cpu/providers/native/range.h"

namespace strop::cpu::native {

struct TileSize {
  std::int64_t rows;
  std::int64_t columns;
};

/// Some whole rows of a sweep's results, or part of one row. Places count elements.
struct SweepTile {
  std::int64_t input = 0;  ///< The first that it reads.
  std::int64_t output = 0;
  std::int64_t pixels = 0;
  PatchAxis rows;
  PatchAxis columns;
};

struct Tiling {
  TileSize size;  ///< Of the largest tile.
  std::vector<SweepTile> tiles;
};

Tiling tiling_of(const Sweep& sweep, const Int8Method& method, int threads);

/// How `wanted` falls on the positions from 0 to `inputs`.
PatchAxis split_at_edges(Range wanted, std::int64_t inputs);

SweepTile tile_at(const Sweep& sweep, std::int64_t image, Range rows, Range columns);

}  // namespace strop::cpu::native
