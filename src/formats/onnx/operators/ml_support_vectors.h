#pragma once

// The sums that a support vector machine decides by: its kernel between the input and each vector,
// times a coefficient.

#include <vector>

#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {

struct SvmDecision {
  /// One group of vectors, under one row of the coefficients.
  struct Share {
    std::int64_t group = 0;
    std::int64_t row = 0;
  };

  std::vector<Share> shares;
  float offset = 0;
};

/// [N,decisions]. The node's vectors lie in groups of `group_sizes`, and it has `rows` rows of
/// coefficients. All decisions have equally many shares.
Term svm_margins(Call& call, const Shape& group_sizes, std::int64_t rows,
                 const std::vector<SvmDecision>& decisions);

}  // namespace strop::formats::onnx
