#include "cpu/providers/native/movement/strided_view.h"

#include <span>

#include "ir/ops/movement.h"

namespace strop::cpu::native {

StridedView::StridedView(const Shape& shape) : StridedView({{{element_count(shape), 1}}}, 0) {
  shape_ = shape;
}

StridedView::StridedView(const std::vector<Runs>& axes, std::int64_t origin) : origin_(origin) {
  for (const Runs& axis : axes) {
    shape_.push_back(1);
    for (const Run& run : axis) {
      shape_.back() *= run.size;
      if (run.size == 1) continue;
      if (!runs_.empty() && runs_.back().stride == run.size * run.stride) {
        runs_.back() = {runs_.back().size * run.size, run.stride};
      } else {
        runs_.push_back(run);
      }
    }
  }
}

bool StridedView::is_viewable(const Node& node) {
  return node.is<Reshape>() || node.is<Transpose>() || node.is<Slice>() || node.is<Broadcast>();
}

std::optional<StridedView> StridedView::after(const Node& node) const {
  if (node.is<Reshape>()) return reshaped(node.output().shape());
  if (node.is<Transpose>()) return transposed(node.as<Transpose>().permutation);
  return node.is<Slice>() ? sliced(node) : broadcast_to(node.output().shape());
}

std::optional<StridedView> StridedView::before(const Node& node) const {
  if (node.is<Reshape>()) return reshaped(node.input(0).shape());
  return transposed(inverse_permutation(node.as<Transpose>().permutation));
}

std::optional<StridedView> StridedView::broadcast_to(const Shape& shape) const {
  std::optional<std::vector<Runs>> axes = runs_by_axis();
  if (!axes) return std::nullopt;
  axes->insert(axes->begin(), shape.size() - axes->size(), Runs());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if ((*axes)[axis].empty()) (*axes)[axis] = {{shape[axis], 0}};
  }
  return StridedView(*axes, origin_);
}

std::optional<MatrixView> StridedView::as_matrices() const {
  const std::optional<std::vector<Runs>> axes = runs_by_axis();
  if (!axes) return std::nullopt;
  const Runs& rows = axes->rbegin()[1];
  const Runs& columns = axes->back();
  if (rows.size() > 1 || columns.size() > 1) return std::nullopt;

  Shape sizes;
  Shape strides;
  for (const Runs& axis : std::span(*axes).first(axes->size() - 2)) {
    for (const Run& run : axis) {
      sizes.push_back(run.size);
      strides.push_back(run.stride);
    }
  }
  const auto stride_of = [](const Runs& axis) { return axis.empty() ? 0 : axis.front().stride; };
  return MatrixView{origin_, {sizes, {strides}}, stride_of(rows), stride_of(columns)};
}

// A run that spans two axes is cut in two, which works only if the inner one divides it.
std::optional<std::vector<StridedView::Runs>> StridedView::runs_by_axis() const {
  std::vector<Runs> axes(shape_.size());
  Runs left = runs_;
  for (size_t axis = shape_.size(); axis-- > 0;) {
    for (std::int64_t missing = shape_[axis]; missing > 1;) {
      Run& run = left.back();
      const std::int64_t size = std::min(missing, run.size);
      if (missing % size != 0 || run.size % size != 0) return std::nullopt;
      axes[axis].insert(axes[axis].begin(), {size, run.stride});
      missing /= size;
      run = {run.size / size, run.stride * size};
      if (run.size == 1) left.pop_back();
    }
  }
  return axes;
}

StridedView StridedView::reshaped(const Shape& shape) const {
  StridedView view = *this;
  view.shape_ = shape;
  return view;
}

std::optional<StridedView> StridedView::transposed(const Axes& permutation) const {
  const std::optional<std::vector<Runs>> axes = runs_by_axis();
  if (!axes) return std::nullopt;
  std::vector<Runs> permuted;
  for (const int axis : permutation) permuted.push_back((*axes)[axis]);
  return StridedView(permuted, origin_);
}

std::optional<StridedView> StridedView::sliced(const Node& slice) const {
  std::optional<std::vector<Runs>> axes = runs_by_axis();
  if (!axes) return std::nullopt;
  std::int64_t origin = origin_;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    const auto [start, size, step] = slice.as<Slice>().ranges[axis];
    Runs& runs = (*axes)[axis];
    if (runs.empty() || (size == shape_[axis] && step == 1)) continue;
    if (runs.size() > 1 || step < 0) return std::nullopt;
    origin += start * runs[0].stride;
    runs[0] = {size, size > 1 ? step * runs[0].stride : 0};
  }
  return StridedView(*axes, origin);
}

}  // namespace strop::cpu::native
