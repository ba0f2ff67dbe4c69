#include "passes/layout/flexible_operators.h"

#include <algorithm>

#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"
#include "ir/ops/selection.h"
#include "support/error.h"

namespace strop::passes {
namespace {

Axes dims_of_axes(const Layout& frame, const Axes& axes, Axes dims = {}) {
  for (const int axis : axes) {
    dims.insert(dims.end(), frame.dims_of(axis).begin(), frame.dims_of(axis).end());
  }
  std::ranges::sort(dims);
  return dims;
}

template <typename AlongOneAxis>
std::optional<Op> move_axis(AlongOneAxis op, const Layout& frame) {
  const std::optional<int> dim = frame.only_dim_of(op.axis);
  if (!dim) return std::nullopt;
  op.axis = *dim;
  return op;
}

template <typename AlongAxes>
std::optional<Op> move_axes(AlongAxes op, const Layout& frame, const Axes& extra_dims = {}) {
  op.axes = dims_of_axes(frame, op.axes, extra_dims);
  if (op.axes.empty()) return std::nullopt;
  return op;
}

std::optional<Op> move_slice(const Slice& slice, const Shape& input, const Layout& frame) {
  Slice moved = Slice::whole(frame.dims());
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (slice.ranges[axis] == Slice::Range{.size = input[axis]}) continue;
    const std::optional<int> dim = frame.only_dim_of(axis);
    if (!dim) return std::nullopt;
    moved.ranges[*dim] = slice.ranges[axis];
  }
  return moved;
}

std::optional<Op> move_pad(const Pad& pad, const Layout& frame) {
  const Shape none(frame.dims().size(), 0);
  Pad moved = {none, none, pad.mode, pad.value};
  for (int axis = 0; axis < std::ssize(pad.before); ++axis) {
    if (pad.before[axis] == 0 && pad.after[axis] == 0) continue;
    const std::optional<int> dim = frame.only_dim_of(axis);
    if (!dim) return std::nullopt;
    moved.before[*dim] = pad.before[axis];
    moved.after[*dim] = pad.after[axis];
  }
  return moved;
}

}  // namespace

bool works_in_any_layout(const Node& node) {
  using enum Access::Pattern;
  const Access::Pattern pattern = node.access().pattern;
  return pattern == Elementwise || pattern == AlongAxes || pattern == Reduction;
}

const Shape& frame_shape(const Node& node) {
  const bool reduces = node.access().pattern == Access::Pattern::Reduction;
  return (reduces ? node.input(0) : node.output()).shape();
}

std::span<Value* const> framed_inputs(const Node& node) {
  return node.access().control == Access::Control::IndicesLast ? data_inputs(node) : node.inputs();
}

bool broadcasts_input(const Node& node, size_t index) {
  return index >= node.access().first_broadcast;
}

std::optional<Op> operator_in_frame(const Node& node, const Layout& frame) {
  if (node.is<Concat>()) return move_axis(node.as<Concat>(), frame);
  if (node.is<Gather>()) return move_axis(node.as<Gather>(), frame);
  if (node.is<Softmax>()) return move_axis(node.as<Softmax>(), frame);
  if (node.is<ArgReduce>()) return move_axis(node.as<ArgReduce>(), frame);
  if (node.is<TopK>()) return move_axis(node.as<TopK>(), frame);
  if (node.is<LayerNorm>()) return move_axes(node.as<LayerNorm>(), frame);
  if (node.is<Slice>()) return move_slice(node.as<Slice>(), node.input(0).shape(), frame);
  if (node.is<Pad>()) return move_pad(node.as<Pad>(), frame);
  if (node.is<Broadcast>()) return Broadcast{frame.dims()};
  if (const auto* reduce = node.get_if<Reduce>()) {
    // Reducing the spare dims as well saves a reshape to be rid of them.
    return move_axes(*reduce, frame, reduce->keep_dims ? Axes{} : frame.spare_dims());
  }
  if (node.access().pattern == Access::Pattern::Elementwise) return node.op();
  fail_internally(describe(node) + " works along axes, but has no rule for moving them");
}

Layout result_layout(const Node& node, const Layout& frame) {
  const Access access = node.access();
  if (access.pattern != Access::Pattern::Reduction) return frame;
  const bool keeps_axes = node.output().rank() == node.input(0).rank() && !access.axes.empty();
  return keeps_axes ? *frame.resized(node.output().shape()) : frame.without(access.axes);
}

}  // namespace strop::passes
