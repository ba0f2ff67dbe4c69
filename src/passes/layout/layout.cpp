#include "passes/layout/layout.h"

#include <algorithm>
#include <ranges>

namespace strop::passes {
namespace {

// Going from one layout to another takes a transpose of this rank, and kernels stop here.
constexpr size_t kMaxRuns = 6;

}  // namespace

Layout Layout::plain(const Shape& shape) {
  Layout layout;
  layout.dims_ = shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) layout.axes_.push_back({axis});
  return layout;
}

Shape Layout::shape() const {
  Shape shape;
  for (const Axes& axis : axes_) shape.push_back(element_count(permute(dims_, axis)));
  return shape;
}

std::optional<int> Layout::only_dim_of(int axis) const {
  return axes_[axis].size() == 1 ? std::optional(axes_[axis].front()) : std::nullopt;
}

Axes Layout::spare_dims() const {
  Axes spare;
  for (int dim = 0; dim < std::ssize(dims_); ++dim) {
    const auto holds_dim = [&](const Axes& axis) { return std::ranges::count(axis, dim) > 0; };
    if (std::ranges::none_of(axes_, holds_dim)) spare.push_back(dim);
  }
  return spare;
}

std::vector<Layout::Run> Layout::runs() const {
  std::vector<Run> runs(dims_.size(), {1, 1});
  std::int64_t stride = 1;
  for (const Axes& axis : std::views::reverse(axes_)) {
    for (const int dim : std::views::reverse(axis)) {
      runs[dim] = {dims_[dim], stride};
      stride *= dims_[dim];
    }
  }
  return runs;
}

std::vector<Layout::Run> Layout::merged_runs() const {
  std::vector<Run> merged;
  for (const Run& run : runs()) {
    if (run.size == 1) continue;
    if (!merged.empty() && merged.back().stride == run.size * run.stride) {
      merged.back() = {merged.back().size * run.size, run.stride};
    } else {
      merged.push_back(run);
    }
  }
  return merged;
}

Layout Layout::transposed(const Axes& permutation) const {
  Layout result = *this;
  for (size_t i = 0; i < permutation.size(); ++i) result.axes_[i] = axes_[permutation[i]];
  return result;
}

// Dims are kept as they are where possible, since they are the shape of a value that exists.
std::optional<Layout> Layout::reshaped(const Shape& new_shape) const {
  if (new_shape == shape()) return *this;
  if (std::optional<Layout> result = regrouped(new_shape)) return result;
  if (has_plain_order()) return plain(new_shape);
  const std::optional<Layout> flat = regrouped({element_count(dims_)});
  return flat ? flat->compacted().regrouped(new_shape) : std::nullopt;
}

// Deals the dims out to the new axes, from the innermost, and splits one that spans two axes.
std::optional<Layout> Layout::regrouped(const Shape& new_shape) const {
  // The undealt dims wait in an extra last axis, so that splitting renumbers them too.
  Layout result = *this;
  result.axes_.assign(new_shape.size() + 1, {});
  Axes& undealt = result.axes_.back();
  for (const Axes& axis : axes_) undealt.insert(undealt.end(), axis.begin(), axis.end());

  for (size_t axis = new_shape.size(); axis-- > 0;) {
    Axes& dealt = result.axes_[axis];
    if (new_shape[axis] == 1 && !undealt.empty() && result.dims_[undealt.back()] == 1) {
      // A batch of 1 takes the outermost dim, which leaves the height of a 1-D signal spare.
      const bool is_batch = axis == 0 && new_shape.size() > 2;
      dealt = {is_batch ? undealt.front() : undealt.back()};
      undealt.pop_back();
    }
    for (std::int64_t missing = new_shape[axis]; missing > 1; undealt.pop_back()) {
      const std::int64_t size = result.dims_[undealt.back()];
      if (std::max(size, missing) % std::min(size, missing) != 0) return std::nullopt;
      if (size > missing) result.split_dim(undealt.back(), missing);
      if (size > 1) dealt.insert(dealt.begin(), undealt.back());
      missing /= std::min(size, missing);
    }
  }
  result.axes_.pop_back();
  const size_t run_count = result.dims_.size() - std::ranges::count(result.dims_, 1);
  return run_count <= kMaxRuns ? std::optional(result) : std::nullopt;
}

Layout Layout::with_rank(size_t rank) const {
  Layout result = *this;
  result.axes_.insert(result.axes_.begin(), rank - axes_.size(), {});
  return result;
}

Layout Layout::compacted() const {
  Layout result = without({});
  for (Axes& axis : result.axes_) {
    for (size_t i = axis.size(); i-- > 1;) {
      if (axis[i] != axis[i - 1] + 1) continue;
      result.dims_[axis[i - 1]] *= result.dims_[axis[i]];
      result.erase_dim(axis[i]);
    }
  }
  return result;
}

std::optional<Layout> Layout::resized(const Shape& new_shape) const {
  Layout result = *this;
  const Shape old_shape = shape();
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    if (new_shape[axis] == old_shape[axis]) continue;
    if (new_shape[axis] != 1 && axes_[axis].size() != 1) return std::nullopt;
    for (const int dim : axes_[axis]) result.dims_[dim] = new_shape[axis];
  }
  return result;
}

Layout Layout::without(const Axes& axes) const {
  Layout result = *this;
  for (const int axis : std::views::reverse(axes)) result.axes_.erase(result.axes_.begin() + axis);
  const Axes unused = result.spare_dims();
  for (const int dim : std::views::reverse(unused)) result.erase_dim(dim);
  return result;
}

std::optional<Layout> Layout::with_sorted_rows() const {
  const Axes& row = axes_.back();
  if (row.empty()) return std::nullopt;
  const int first = std::ranges::min(row);
  const std::int64_t row_size = shape().back();
  if (element_count(std::span(dims_).subspan(first)) != row_size) return std::nullopt;

  Layout result = *this;
  while (std::ssize(result.dims_) > first + 1) result.erase_dim(first + 1);
  result.dims_[first] = row_size;
  return result;
}

Indices Layout::row_order() const {
  const std::vector<Run> all_runs = runs();
  Axes row = axes_.back();
  std::ranges::sort(row);
  Indices order = {0};
  for (const int dim : row) {
    Indices finer;
    for (const std::int64_t start : order) {
      for (std::int64_t i = 0; i < dims_[dim]; ++i)
        finer.push_back(start + i * all_runs[dim].stride);
    }
    order = std::move(finer);
  }
  return order;
}

void Layout::erase_dim(int dim) {
  dims_.erase(dims_.begin() + dim);
  for (Axes& axis : axes_) {
    std::erase(axis, dim);
    for (int& other : axis) other -= other > dim ? 1 : 0;
  }
}

void Layout::split_dim(int dim, std::int64_t inner_size) {
  dims_[dim] /= inner_size;
  dims_.insert(dims_.begin() + dim + 1, inner_size);
  for (Axes& axis : axes_) {
    for (int& other : axis) other += other > dim ? 1 : 0;
    const auto outer = std::ranges::find(axis, dim);
    if (outer != axis.end()) axis.insert(outer + 1, dim + 1);
  }
}

}  // namespace strop::passes
