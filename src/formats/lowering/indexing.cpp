#include "formats/lowering/indexing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/lowering/elements.h"
#include "ir/limits.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::formats {
namespace {

// Beyond any axis, and small enough to add and negate.
std::int64_t bounded(std::int64_t index) {
  return std::clamp(index, -2 * limits::kMaxTensorBytes, 2 * limits::kMaxTensorBytes);
}

// Takes the negative amounts out of `op`, and returns them as positive ones.
Pad take_crops(Pad& op, Term x) {
  Pad crops = {Shape(x.rank()), Shape(x.rank())};
  require(op.before.size() == crops.before.size() && op.after.size() == crops.after.size(),
          "its paddings do not fit a tensor of rank {}", x.rank());
  for (const auto side : {&Pad::before, &Pad::after}) {
    for (const int axis : x.axes_from(0)) {
      std::int64_t& amount = (op.*side)[axis];
      if (amount < 0) (crops.*side)[axis] = -bounded(std::exchange(amount, 0));
    }
  }
  return crops;
}

Term crop(Term x, const Pad& crops) {
  for (const int axis : x.axes_from(0)) {
    x = x.slice(axis, crops.before[axis], x.size(axis) - crops.before[axis] - crops.after[axis]);
  }
  return x;
}

Term grow(Term x, const Pad& op) {
  const Shape none(x.rank());
  return op.before == none && op.after == none ? x : x.apply(op);
}

Term repeat_along_new_axis(Term x, int new_axis, std::int64_t count) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + new_axis, count);
  return x.unsqueeze(new_axis).broadcast(shape);
}

void require_block(Term x, std::int64_t block) {
  require(x.rank() == 4 && block > 0 && block <= limits::kMaxWindowValue,
          "blocks of {} do not fit the shape {}", block, to_string(x.shape()));
}

}  // namespace

Term slice_between(Term x, std::int64_t axis, std::int64_t start, std::int64_t end,
                   std::int64_t step) {
  require(step != 0, "its step is zero");
  step = bounded(step);
  const std::int64_t size = x.size(axis);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto inside = [&](std::int64_t index) {
    return std::clamp(index < 0 ? index + size : index, lowest, size + lowest);
  };
  const std::int64_t distance = (inside(end) - inside(start)) * (step > 0 ? 1 : -1);
  const std::int64_t count = ceil_div(std::max<std::int64_t>(distance, 0), std::abs(step));
  return x.slice(axis, inside(start), count, step);
}

Term reverse(Term x, std::int64_t axis) {
  return x.slice(axis, x.size(axis) - 1, x.size(axis), -1);
}

Terms split_into(Term x, std::int64_t axis, const Shape& sizes) {
  Terms parts;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    parts.push_back(x.slice(axis, start, size));
    start += size;
  }
  require(start == x.size(axis), "the parts {} do not add up to {}", to_string(sizes),
          x.size(axis));
  return parts;
}

Terms split_every(Term x, std::int64_t axis, std::int64_t size) {
  require(size > 0, "it splits into parts of {} elements", size);
  limits::check_node_count(x.size(axis) / size);
  Terms parts;
  for (std::int64_t start = 0; start < x.size(axis); start += bounded(size)) {
    parts.push_back(x.slice(axis, start, std::min(size, x.size(axis) - start)));
  }
  return parts;
}

Term pad_then_crop(Term x, Pad op) {
  const Pad crops = take_crops(op, x);
  return crop(grow(x, op), crops);
}

Term crop_then_pad(Term x, Pad op) {
  const Pad crops = take_crops(op, x);
  return grow(crop(x, crops), op);
}

Term delay(Term x, std::int64_t axis, std::int64_t steps, float fill) {
  Pad shift = {Shape(x.rank()), Shape(x.rank()), Pad::Mode::Constant, fill};
  shift.before[x.resolve(axis)] = steps;
  shift.after[x.resolve(axis)] = -steps;
  return pad_then_crop(x, shift);
}

Term tile(Term x, const Shape& counts) {
  require(std::ssize(counts) == x.rank(), "the counts {} do not fit the shape {}",
          to_string(counts), to_string(x.shape()));
  for (const int axis : x.axes_from(0)) {
    if (counts[axis] != 1) x = repeat_along_new_axis(x, axis, counts[axis]).flatten(axis, axis + 1);
  }
  return x;
}

Term repeat_each(Term x, std::int64_t axis, std::int64_t count) {
  const int repeated = x.resolve(axis);
  if (count == 1) return x;
  return repeat_along_new_axis(x, repeated + 1, count).flatten(repeated, repeated + 1);
}

Term sliding_windows(Term x, std::int64_t axis, std::int64_t size, std::int64_t step) {
  require(size > 0 && size <= x.size(axis) && step > 0,
          "windows of {} elements, {} apart, do not fit {} elements", size, step, x.size(axis));
  const Term windows = counting_to(x.emitter(), (x.size(axis) - size) / step + 1);
  const Term starts = (windows * static_cast<double>(bounded(step))).unsqueeze(1);
  return x.apply(Gather{x.resolve(axis)}, {starts + counting_to(x.emitter(), size)});
}

Term depth_to_space(Term x, std::int64_t block, BlockOrder order) {
  require_block(x, block);
  const Term blocks = order == BlockOrder::ChannelMajor
                          ? x.unflatten(1, {-1, block, block}).transpose({0, 1, 4, 2, 5, 3})
                          : x.unflatten(1, {block, block, -1}).transpose({0, 3, 4, 1, 5, 2});
  return blocks.reshape({x.size(0), -1, x.size(2) * block, x.size(3) * block});
}

Term space_to_depth(Term x, std::int64_t block, BlockOrder order) {
  require_block(x, block);
  const Term blocks =
      x.reshape({x.size(0), x.size(1), x.size(2) / block, block, x.size(3) / block, block});
  const Axes permutation =
      order == BlockOrder::ChannelMajor ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4};
  return blocks.transpose(permutation).flatten(1, 3);
}

Term triangle_mask(Term x, Triangle triangle, std::int64_t diagonal) {
  const Term rows = counting_to(x.emitter(), x.size(-2)).unsqueeze(1);
  const Term edge = rows + static_cast<double>(bounded(diagonal));
  const auto side =
      triangle == Triangle::Lower ? Binary::Kind::LessOrEqual : Binary::Kind::GreaterOrEqual;
  return counting_to(x.emitter(), x.size(-1)).apply(side, edge);
}

Term cumulative_sum(Term x, std::int64_t axis) {
  // Each round doubles how far back the sums reach.
  for (std::int64_t reach = 1; reach < x.size(axis); reach *= 2) x = x + delay(x, axis, reach);
  return x;
}

Term cumulative_product(Term x, std::int64_t axis) {
  for (std::int64_t reach = 1; reach < x.size(axis); reach *= 2) x = x * delay(x, axis, reach, 1);
  return x;
}

Term counting_to(const Emitter& emitter, std::int64_t count) {
  return emitter.constant(arithmetic_range(0, static_cast<double>(count), 1, DType::Int64));
}

Term one_hot(Term indices, std::int64_t axis, std::int64_t depth) {
  const Term column = indices.unsqueeze(axis);
  return column.apply(Binary::Kind::Equal,
                      counting_to(indices.emitter(), depth).along(axis, column));
}

Term checked_indices(Term indices, std::int64_t size, Gather::Negative negative) {
  return counting_to(indices.emitter(), size).apply(Gather{0, negative}, {indices});
}

Term index_axes(Term x, int first_axis, const Terms& indices, Gather::Negative negative) {
  require(!indices.empty(), "it has no indices");
  if (indices.size() == 1) return x.apply(Gather{first_axis, negative}, indices);

  std::optional<Term> position;
  int axis = first_axis;
  for (const Term index : indices) {
    const std::int64_t size = x.size(axis++);
    const Term checked = checked_indices(index, size, negative);
    position = position ? *position * static_cast<double>(size) + checked : checked;
  }
  return x.flatten(first_axis, axis - 1).apply(Gather{first_axis}, {*position});
}

Term take_along(Term x, std::int64_t axis, Term indices, Gather::Negative negative) {
  Terms coordinates;
  for (const int other : x.axes_from(0)) {
    coordinates.push_back(
        other == x.resolve(axis)
            ? indices
            : counting_to(x.emitter(), indices.size(other)).along(other, indices));
  }
  return index_axes(x, 0, coordinates, negative);
}

Term positions_in(const Emitter& emitter, const Shape& shape) {
  Tensor positions({DType::Int32, shape});
  const std::span values = positions.mutable_values<std::int32_t>();
  std::iota(values.begin(), values.end(), 0);
  return emitter.constant(std::move(positions));
}

}  // namespace strop::formats
