#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "cpu/providers/native/float32/epilogue.h"
#include "cpu/providers/native/float32/packed_matrix.h"

namespace strop::cpu::native {

/// Where the rows of a matrix start, in floats, when they are the pixels of images.
struct PixelGrid {
  static constexpr std::int64_t kEndless = std::numeric_limits<std::int32_t>::max();

  std::int64_t pixel_step = 0;
  std::int64_t width = kEndless;
  std::int64_t row_step = 0;
  std::int64_t height = kEndless;
  std::int64_t image_step = 0;
  std::int64_t origin = 0;

  void list(Range pixels, std::int32_t* offsets) const;
};

/// The left side of a product. Each row is read in equally long segments.
struct RowSource {
  PixelGrid grid;
  std::vector<std::int32_t> segments = {0};
  bool is_converted = false;  ///< Whether it already holds the words that the micro-kernel takes.
};

/// Where a product goes, and what happens to it on the way.
struct Destination {
  float* data;
  PixelGrid grid;
  const Epilogue& epilogue;
  const float* addend = nullptr;  ///< Laid out as `data`.

  /// Zero where a pixel's columns lie side by side. Otherwise each vector of them has a plane of
  /// its own, this far from the last, and the first panel that is asked for goes to `data`.
  std::int64_t plane_stride = 0;
};

/// How far apart to keep rows of so many floats. It is an odd number of cache lines, which puts the
/// rows in different sets of the cache.
std::int64_t scratch_row_stride(std::int64_t floats);

/// How many rows should go through the panels together, so that they stay in the cache meanwhile.
std::int64_t row_block_for(const PanelLayout& layout);

/// The scratch that so many rows take once they are converted, if the layout asks for that.
std::int64_t converted_floats(const PanelLayout& layout, std::int64_t rows);

/// The same for one thread of a product of so many rows, which converts a block at a time.
std::int64_t conversion_scratch_floats(const PanelLayout& layout, std::int64_t rows);

struct Product {
  const Routines& routines;
  const PanelLayout& layout;
  const float* packed;
  const RowSource& source;
  const float* input;
  float* converted = nullptr;  ///< Room for `conversion_scratch_floats`.
  bool has_converted = false;  ///< Whether that still holds the rows of the `RowBlock` to be made.
};

/// Some rows of a product, located and converted once for all the panels that they go through.
class RowBlock {
 public:
  /// `offsets` has room for two numbers for each row, and `output` is the destination's grid.
  RowBlock(const Product& product, Range rows, const PixelGrid& output, std::int32_t* offsets);

  void multiply(Range panels, const Destination& destination);

 private:
  const PanelLayout& layout_;
  const float* packed_;
  int lanes_;
  GemmCall call_;
};

/// Computes some rows and panels of a product, on the calling thread.
void multiply(const Product& product, Range rows, Range panels, const Destination& destination);

/// Computes all of it. Threads share out the rows, or the panels if those are the larger.
void multiply(const Product& product, std::int64_t rows, const Destination& destination,
              ThreadPool& threads);

}  // namespace strop::cpu::native
