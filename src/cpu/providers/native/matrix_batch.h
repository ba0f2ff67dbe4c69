#pragma once

#include "ir/geometry/loop_nest.h"
#include "ir/node.h"

namespace strop::cpu::native {

/// The sizes of a `MatMul`: `rows` by `depth` times `depth` by `columns`, for each round of
/// `batch`.
struct MatrixBatch {
  explicit MatrixBatch(const Node& node)
      : rows(node.output().shape().rbegin()[1]),
        depth(node.input(0).shape().back()),
        columns(node.output().shape().back()),
        batch(batch_axes(node.output()), {strides_in(node, 0), strides_in(node, 1)}) {}

  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
  LoopNest batch;  ///< Gives the index of each operand's matrix.

 private:
  static Shape batch_axes(const Value& matrices) {
    return {matrices.shape().begin(), matrices.shape().end() - 2};
  }
  static Shape strides_in(const Node& node, size_t input) {
    return broadcast_strides(batch_axes(node.input(input)), batch_axes(node.output()));
  }
};

}  // namespace strop::cpu::native
