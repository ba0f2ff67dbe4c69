#pragma once

// Convolution and pooling of [N,C,...] tensors, as PyTorch and ONNX lay them out.

#include "formats/lowering/source_emitter.h"
#include "ir/ops/pool.h"

namespace strop::formats {

/// Refuses anything but one to three spatial axes.
void require_spatial_axes(std::int64_t count);

/// The weights are [Co,Ci/groups,...].
Term convolve(Term data, Term weights, std::optional<Term> bias, const Window& window,
              std::int64_t groups);

/// The weights are [Ci,Co/groups,...].
Term convolve_transposed(Term data, Term weights, std::optional<Term> bias, const Window& window,
                         std::int64_t groups);

struct PoolEdges {
  bool ceil_mode = false;       ///< Keeps a last window that reaches past the padding.
  bool count_padding = false;   ///< An average counts the padding as zeros.
  bool count_overhang = false;  ///< It also counts what a window reaches past the padding.
};

/// Negative padding crops the input.
Term pool(Term data, Pool op, PoolEdges edges);

/// Pools the last axes down to `sizes`, in windows that overlap where they must.
Term adaptive_pool(Term data, Pool::Kind kind, const Shape& sizes);

}  // namespace strop::formats
