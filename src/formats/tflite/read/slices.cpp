#include <algorithm>
#include <bit>
#include <numeric>
#include "formats/tflite/read/translations.h"
#include "ir/limits.h"
#include "ir/ops/movement.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void read_slice(const Operation& op) {
  Value& data = op.input(0);
  const Shape starts = op.integers(1);
  const Shape sizes = op.integers(2);
  require(std::ssize(starts) == data.rank() && std::ssize(sizes) == data.rank(),
          "its bounds do not fit a tensor of rank {}", data.rank());
  Slice slice;
  for (int axis = 0; axis < data.rank(); ++axis) {
    const std::int64_t rest = data.shape()[axis] - starts[axis];
    slice.ranges.push_back({starts[axis], sizes[axis] == -1 ? rest : sizes[axis]});
  }
  op.set_output(op.builder.add(slice, {&data}));
}

/// Python's `[begin:end:step]` on an axis of `size` elements.
Slice::Range python_range(std::optional<std::int64_t> begin, std::optional<std::int64_t> end,
                          std::int64_t step, std::int64_t size) {
  require(step != 0, "its stride is 0");
  const std::int64_t first = step > 0 ? 0 : size - 1;
  const std::int64_t past_last = step > 0 ? size : -1;
  const auto resolve = [&](std::int64_t position) {
    return std::clamp(position < 0 ? position + size : position, std::min(first, past_last),
                      std::max(first, past_last));
  };
  const std::int64_t start = begin ? resolve(*begin) : first;
  const std::int64_t span = (end ? resolve(*end) : past_last) - start;
  return {start, std::max<std::int64_t>(ceil_div(step > 0 ? span : -span, std::abs(step)), 0),
          step};
}

void read_strided_slice(const Operation& op) {
  const auto options = op.options<fb::StridedSliceOptions>();
  Value& data = op.input(0);
  const Shape begins = op.integers(1);
  const Shape ends = op.integers(2);
  const Shape steps = op.integers(3);
  const size_t count = begins.size();
  require(count <= 2 * limits::kMaxRank && ends.size() == count && steps.size() == count,
          "its bounds differ in length");

  Slice slice = Slice::whole(data.shape());
  Shape shape;
  int axis = 0;
  const auto keep_axes_until = [&](int end) {
    for (; axis < end; ++axis) shape.push_back(data.shape()[axis]);
  };
  for (size_t i = 0; i < count; ++i) {
    const auto is_set = [i](std::int32_t mask) { return ((mask >> i) & 1) != 0; };
    if (is_set(options.ellipsis_mask)) {
      const std::uint32_t later = (1U << count) - (2U << i);
      keep_axes_until(data.rank() - std::popcount(later & ~options.new_axis_mask));
    } else if (is_set(options.new_axis_mask)) {
      shape.push_back(1);
    } else {
      require(axis < data.rank(), "it has more bounds than its input has axes");
      const std::int64_t size = data.shape()[axis];
      const std::int64_t stop = options.offset ? begins[i] + ends[i] : ends[i];
      const auto begin = is_set(options.begin_mask) ? std::nullopt : std::optional(begins[i]);
      const auto end = is_set(options.end_mask) ? std::nullopt : std::optional(stop);
      Slice::Range& range = slice.ranges[axis++] = python_range(begin, end, steps[i], size);
      if (is_set(options.shrink_axis_mask)) {
        range.size = 1;
      } else {
        shape.push_back(range.size);
      }
    }
  }
  keep_axes_until(data.rank());
  op.set_output(op.builder.reshape(op.builder.add(slice, {&data}), shape));
}

void split_into(const Operation& op, Value& data, int axis, const Shape& sizes) {
  const std::int64_t total = std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0});
  require(sizes.size() == op.output_count() && total == data.shape()[axis],
          "{} elements cannot be split into {}", data.shape()[axis], to_string(sizes));
  std::int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    op.set_output(op.builder.slice(data, axis, start, sizes[i]), i);
    start += sizes[i];
  }
}

void read_split(const Operation& op) {
  Value& data = op.input(1);
  const int axis = normalize_axis(op.integer(0), data.rank());
  const auto parts = static_cast<std::int64_t>(op.output_count());
  require(parts > 0, "it has no outputs");
  split_into(op, data, axis, Shape(parts, data.shape()[axis] / parts));
}

void read_split_v(const Operation& op) {
  Value& data = op.input(0);
  const int axis = normalize_axis(op.integer(2), data.rank());
  Shape sizes = op.integers(1);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 0;
    *open = data.shape()[axis] - std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0});
  }
  split_into(op, data, axis, sizes);
}

void read_unpack(const Operation& op) {
  Value& data = op.input(0);
  const int axis = normalize_axis(op.options<fb::UnpackOptions>().axis, data.rank());
  Shape shape = data.shape();
  shape.erase(shape.begin() + axis);
  for (std::int64_t i = 0; i < data.shape()[axis]; ++i) {
    op.set_output(op.builder.reshape(op.builder.slice(data, axis, i, 1), shape), i);
  }
}

void read_reverse(const Operation& op) {
  Value& data = op.input(0);
  Slice slice = Slice::whole(data.shape());
  for (const std::int64_t axis : op.integers(1)) {
    Slice::Range& range = slice.ranges[normalize_axis(axis, data.rank())];
    range = {range.size - 1, range.size, -1};
  }
  op.set_output(op.builder.add(slice, {&data}));
}

}  // namespace

Translations slice_translations() {
  return {
      {"REVERSE_V2", read_reverse},
      {"SLICE", read_slice},
      {"SPLIT", read_split},
      {"SPLIT_V", read_split_v},
      {"STRIDED_SLICE", read_strided_slice},
      {"UNPACK", read_unpack},
  };
}

}  // namespace strop::formats::tflite
