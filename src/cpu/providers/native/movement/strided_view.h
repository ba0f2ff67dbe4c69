#pragma once

// Reading a tensor through reshapes, transposes, slices and broadcasts, without running them.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/geometry/loop_nest.h"
#include "ir/node.h"

namespace strop::cpu::native {

/// Where a batch of matrices lies in a dense tensor, in elements.
struct MatrixView {
  std::int64_t origin = 0;
  LoopNest batch = {{}, {{}}};
  std::int64_t row_stride = 0;     ///< Zero if there is one row.
  std::int64_t column_stride = 0;  ///< Zero if there is one column.

  std::int64_t start_of(std::int64_t matrix) const { return origin + batch.offsets<1>(matrix)[0]; }
};

/// Where each element of a tensor lies in a dense one. The steps return nothing if strides cannot
/// express their result.
class StridedView {
 public:
  /// The dense tensor itself.
  explicit StridedView(const Shape& shape);

  /// The result of a node for which `is_viewable` holds, if this is its input.
  std::optional<StridedView> after(const Node& node) const;

  /// The input of a `Reshape` or a `Transpose`, if this is its result.
  std::optional<StridedView> before(const Node& node) const;

  std::optional<StridedView> broadcast_to(const Shape& shape) const;

  /// The last two axes are the rows and the columns.
  std::optional<MatrixView> as_matrices() const;

  static bool is_viewable(const Node& node);

 private:
  struct Run {
    std::int64_t size;
    std::int64_t stride;
  };
  using Runs = std::vector<Run>;

  StridedView(const std::vector<Runs>& axes, std::int64_t origin);

  std::optional<std::vector<Runs>> runs_by_axis() const;
  StridedView reshaped(const Shape& shape) const;
  std::optional<StridedView> transposed(const Axes& permutation) const;
  std::optional<StridedView> sliced(const Node& slice) const;

  Shape shape_;
  Runs runs_;  // Nested loops that visit the elements in order, whatever the shape.
  std::int64_t origin_ = 0;
};

}  // namespace strop::cpu::native
