#pragma once

#include <cstdint>
#include <span>

#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/routines.h"
#include "cpu/providers/precision.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {

/// How a matrix of `depth` by `columns`, with a bias, is cut into the panels that `GemmCall` takes.
/// The panels lie one after another, and only the last may be narrower.
class PanelLayout {
 public:
  /// Picks the width that is fastest when `rows` are multiplied at a time.
  PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth, std::int64_t columns,
              Precision precision = Precision::Float32);

  bool is_bfloat16() const { return precision_ == Precision::Bfloat16; }
  std::int64_t depth() const { return depth_; }

  /// The rows of a panel, without the bias. In bfloat16 each holds two of the matrix.
  std::int64_t steps() const { return is_bfloat16() ? ceil_div(depth_, 2) : depth_; }
  std::int64_t columns() const { return columns_; }
  std::int64_t panels() const { return ceil_div(columns_, width_); }
  std::int64_t floats() const { return (steps() + 1) * round_up(columns_, lanes_); }

  Range columns_of(Range panels) const {
    return {panels.begin * width_, std::min(panels.end * width_, columns_)};
  }
  Range columns_of(std::int64_t panel) const { return columns_of({panel, panel + 1}); }
  std::int64_t offset_of(std::int64_t panel) const { return panel * width_ * (steps() + 1); }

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
  Precision precision_;
  int lanes_;
  int registers_;
  int slots_per_product_;
  std::int64_t width_ = 0;
};

/// Fills every panel, in the layout's precision, from columns that lie `stride` apart. The first is
/// made of equally long `pieces`. Only in bfloat16 does this allocate.
void pack_weights(const Routines& routines, const PanelLayout& layout,
                  std::span<const float* const> pieces, std::int64_t stride, float* packed);

/// Fills `depths` of every float32 panel from a matrix whose rows, `stride` apart, are the columns.
void pack_columns(const Routines& routines, const PanelLayout& layout, const float* matrix,
                  std::int64_t stride, Range depths, float* packed);

/// Fills every float32 panel from a matrix of `depth` rows, `stride` apart. It may read a vector
/// past them.
void pack_rows(const Routines& routines, const PanelLayout& layout, const float* matrix,
               std::int64_t stride, float* packed);

/// Null stands for zeros.
void pack_bias(const PanelLayout& layout, const float* bias, float* packed);

}  // namespace strop::cpu::native
