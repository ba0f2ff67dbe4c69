#pragma once

// 3-D layers on [N,D,H,W,C], spelled with the graph's 2-D ones so that they get the tuned kernels.
// Each operator here has a window of three axes.

#include "ir/ops/conv.h"
#include "ir/ops/pool.h"
#include "ir/term.h"

namespace strop::formats {

/// The weights are [Co,kd,kh,kw,Ci/groups]. One layer does all the arithmetic, so that a quantized
/// result is rounded only once.
Term convolve_volume(Conv op, Term data, Term weights, std::optional<Term> bias);
Term convolve_volume(ConvTranspose op, Term data, Term weights, std::optional<Term> bias);

Term pool_volume(const Pool& op, Term data);

}  // namespace strop::formats
