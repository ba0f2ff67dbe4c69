#pragma once

#include <cstdint>

#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/routines.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {

/// How a matrix of `depth` by `columns`, with a bias, is cut into the panels that a micro-kernel
/// takes. The panels lie one after another, and only the last may be narrower.
class PanelLayout {
 public:
  /// Picks the micro-kernel and the width that are fastest when `rows` are multiplied at a time,
  /// each of so many `segments`.
  PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth, std::int64_t columns,
              GemmMethod method = GemmMethod::Plain, std::int64_t segments = 1);

  const GemmMicrokernel& microkernel() const { return *microkernel_; }
  bool is_converted() const { return microkernel_->convert != nullptr; }
  std::int64_t depth() const { return depth_; }

  /// The rows of a panel that are multiplied. In bfloat16 each holds two of the matrix. A
  /// converted row of the left side has as many words.
  std::int64_t steps() const { return steps_; }

  std::int64_t columns() const { return columns_; }
  std::int64_t panels() const { return panels_; }
  std::int64_t floats() const { return (steps_ + 1) * round_up(columns_, lanes_); }

  Range columns_of(Range panels) const {
    return {panels.begin * width_, std::min(panels.end * width_, columns_)};
  }
  Range columns_of(std::int64_t panel) const { return columns_of({panel, panel + 1}); }
  std::int64_t offset_of(std::int64_t panel) const { return panel * width_ * (steps_ + 1); }

  /// The floats in one row of a panel.
  std::int64_t stride_of(std::int64_t panel) const {
    return panel + 1 < panels_ ? width_ : last_width_;
  }

  /// The rows that the inner loop takes at once.
  std::int64_t tile_rows() const { return tile_rows_; }

  /// The time to multiply `rows` in the cache, as the multiply-adds that would fit in it at peak.
  double work(std::int64_t rows) const;

  /// The part of that which goes to converting them.
  double conversion_work(std::int64_t rows) const {
    return static_cast<double>(lanes_ * rows * conversion_slots());
  }

 private:
  void choose(const GemmMicrokernel& microkernel, int vectors);
  std::int64_t conversion_slots() const;
  double panel_slots(std::int64_t rows, std::int64_t panel) const;

  std::int64_t depth_;
  std::int64_t columns_;
  std::int64_t segments_;
  int lanes_;

  const GemmMicrokernel* microkernel_ = nullptr;
  std::int64_t tile_rows_ = 0;
  std::int64_t width_ = 0;
  std::int64_t last_width_ = 0;
  std::int64_t panels_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace strop::cpu::native
