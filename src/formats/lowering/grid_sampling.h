#pragma once

// Sampling at positions that arrive at run time, as PyTorch's `grid_sample` and ONNX's
// `GridSample`.

#include "ir/term.h"

namespace strop::formats {

struct GridSampling {
  enum class Mode { Linear, Nearest, Cubic };
  enum class Padding { Zeros, Border, Reflection };

  Mode mode = Mode::Linear;
  Padding padding = Padding::Zeros;
  bool aligns_corners = false;  ///< -1 and 1 are the outer pixels' centres, not their edges.
};

/// `data` is [N,C,...]. `grid` is [N,...,R], with a coordinate for each spatial axis, last first.
Term sample_grid(Term data, Term grid, const GridSampling& sampling);

/// The grid of the transforms `theta` [N,R,R+1], for a result of the shape `sizes`, [N,C,...].
Term affine_grid(Term theta, const Shape& sizes, bool aligns_corners);

}  // namespace strop::formats
