#pragma once

#include <optional>
#include <vector>

#include "ir/shape.h"
#include "passes/take.h"

namespace strop::passes {

/// How a tensor that has elements lies in memory: as a dense array of `dims`, with each of its axes
/// made of some of those dims. An [N,C,H,W] image that is stored channels last has the dims
/// [N,H,W,C], and its axes are {0}, {3}, {1} and {2}. Flattened to [N,C*H*W], it has the same dims,
/// and the axes {0} and {3,1,2}.
///
/// An axis of size 1 may have no dim, and a dim of size 1 may be spare: part of no axis.
class Layout {
 public:
  /// A stretch of memory order: `size` elements that lie `stride` apart in the tensor's own order.
  struct Run {
    std::int64_t size;
    std::int64_t stride;

    bool operator==(const Run&) const = default;
  };

  /// Row-major, with a dim for each axis.
  static Layout plain(const Shape& shape);

  const Shape& dims() const { return dims_; }
  Shape shape() const;

  /// Outermost first.
  const Axes& dims_of(int axis) const { return axes_[axis]; }
  std::optional<int> only_dim_of(int axis) const;
  Axes spare_dims() const;

  /// One for each dim.
  std::vector<Run> runs() const;

  /// As few as there can be. Layouts put elements in the same order if these are equal.
  std::vector<Run> merged_runs() const;
  bool has_order_of(const Layout& other) const { return merged_runs() == other.merged_runs(); }
  bool has_plain_order() const { return merged_runs().size() <= 1; }

  /// The same memory, seen through a transpose or a reshape. Not every reshape can be described.
  Layout transposed(const Axes& permutation) const;
  std::optional<Layout> reshaped(const Shape& new_shape) const;

  /// The same memory, with leading axes of size 1 added as broadcasting does.
  Layout with_rank(size_t rank) const;

  /// The same memory, without spare dims, and with the dims of an axis joined where they can be.
  Layout compacted() const;

  /// The like layout for another shape of this rank. Only an axis with one dim can take any size.
  std::optional<Layout> resized(const Shape& new_shape) const;

  /// The like layout for a tensor that lacks these axes. It has no spare dims.
  Layout without(const Axes& axes) const;

  /// If rows along the last axis are contiguous: the like layout with one dim for that axis.
  std::optional<Layout> with_sorted_rows() const;

  /// For each place in such a row, the index along the last axis of the element there.
  Indices row_order() const;

  bool operator==(const Layout&) const = default;

 private:
  std::optional<Layout> regrouped(const Shape& new_shape) const;
  void erase_dim(int dim);
  void split_dim(int dim, std::int64_t inner_size);

  Shape dims_;
  std::vector<Axes> axes_;
};

}  // namespace strop::passes
