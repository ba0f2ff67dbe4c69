#pragma once

#include <cstdint>

#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/routines.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {

/// How a matrix of `depth` by `columns`, with a bias, is cut into the panels that `GemmCall` takes.
/// The panels lie one after another, and only the last may be narrower.
class PanelLayout {
 public:
  /// Picks the width that is fastest when `rows` are multiplied at a time.
  PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth,
              std::int64_t columns);

  std::int64_t depth() const { return depth_; }
  std::int64_t columns() const { return columns_; }
  std::int64_t panels() const { return ceil_div(columns_, width_); }
  std::int64_t floats() const { return (depth_ + 1) * round_up(columns_, lanes_); }

  Range columns_of(Range panels) const {
    return {panels.begin * width_, std::min(panels.end * width_, columns_)};
  }
  Range columns_of(std::int64_t panel) const { return columns_of({panel, panel + 1}); }
  std::int64_t offset_of(std::int64_t panel) const { return panel * width_ * (depth_ + 1); }

  /// The floats in one row of a panel.
  std::int64_t stride_of(std::int64_t panel) const {
    return round_up(columns_of(panel).size(), lanes_);
  }

  /// The rows that the inner loop takes at once.
  std::int64_t tile_rows() const;

  /// The time to multiply `rows` in the cache, as the multiply-adds that would fit in it at peak.
  double work(std::int64_t rows) const;

 private:
  std::int64_t depth_;
  std::int64_t columns_;
  int lanes_;
  int registers_;
  std::int64_t width_ = 0;
};

/// Fills `depths` of every panel from a matrix whose rows, `stride` apart, are the columns.
void pack_columns(const Routines& routines, const PanelLayout& layout, const float* matrix,
                  std::int64_t stride, Range depths, float* packed);

/// Fills every panel from a dense matrix of `depth` by `columns`.
void pack_rows(const PanelLayout& layout, const float* matrix, float* packed);

/// Null stands for zeros.
void pack_bias(const PanelLayout& layout, const float* bias, float* packed);

}  // namespace strop::cpu::native
