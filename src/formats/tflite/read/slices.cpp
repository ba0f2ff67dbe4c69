#include <algorithm>
#include <bit>
#include <numeric>
#include "formats/lowering/positions.h"
#include "formats/tflite/read/translations.h"
#include "ir/limits.h"
#include "ir/ops/movement.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

/// An input with a position for each axis, of which some may be known only at run time.
class SliceBounds {
 public:
  SliceBounds(const Operation& op, const Emitter& emitter, size_t index)
      : numbers_(emitter.term(op.input(index))) {
    if (numbers_.value().constant() != nullptr) constants_ = op.integers(index);
  }

  std::int64_t count() const { return numbers_.elements(); }
  Term at(std::int64_t i) const { return numbers_.flatten().at(0, i); }
  std::optional<std::int64_t> fixed(std::int64_t i) const {
    return constants_ ? constants_->at(i) : fixed_element(numbers_, i);
  }

 private:
  Term numbers_;
  std::optional<Shape> constants_;
};

void read_slice(const Operation& op) {
  const Emitter emitter(op.builder);
  Term data = emitter.term(op.input(0));
  const SliceBounds starts(op, emitter, 1);
  const SliceBounds sizes(op, emitter, 2);
  require(starts.count() == data.rank() && sizes.count() == data.rank(),
          "its bounds do not fit a tensor of rank {}", data.rank());
  Slice slice = Slice::whole(data.shape());
  for (int axis = 0; axis < data.rank(); ++axis) {
    const std::optional<std::int64_t> fixed_size = sizes.fixed(axis);
    const std::int64_t size = fixed_size ? *fixed_size : op.integers(2)[axis];
    if (const std::optional<std::int64_t> start = starts.fixed(axis)) {
      slice.ranges[axis] = {*start, size == -1 ? data.size(axis) - *start : size};
      continue;
    }
    // A size of -1 reaches to the end. If the file declares the whole axis, the start must be 0.
    const bool is_whole = size == -1 && op.output_shape_from(1)[axis] == data.size(axis);
    require(size != -1 || is_whole,
            "its size is known only at run time, and shapes must be fixed. Give it a size other "
            "than -1");
    data = slice_from(data, axis, starts.at(axis), is_whole ? data.size(axis) : size);
    slice.ranges[axis] = {0, data.size(axis)};
  }
  op.set_output(data.apply(slice).value());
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
  const Emitter emitter(op.builder);
  Term data = emitter.term(op.input(0));
  const SliceBounds begins(op, emitter, 1);
  const SliceBounds ends(op, emitter, 2);
  const Shape steps = op.integers(3);
  const std::int64_t count = std::ssize(steps);
  require(steps.size() <= 2 * limits::kMaxRank && begins.count() == count && ends.count() == count,
          "its bounds differ in length");

  Slice slice = Slice::whole(data.shape());
  Shape shape;
  int axis = 0;
  const auto keep_axes_until = [&](int end) {
    for (; axis < end; ++axis) shape.push_back(data.shape()[axis]);
  };
  for (std::int64_t i = 0; i < count; ++i) {
    const auto is_set = [i](std::int32_t mask) { return ((mask >> i) & 1) != 0; };
    if (is_set(options.ellipsis_mask)) {
      const std::uint32_t later = (1U << count) - (2U << i);
      keep_axes_until(data.rank() - std::popcount(later & ~options.new_axis_mask));
    } else if (is_set(options.new_axis_mask)) {
      shape.push_back(1);
    } else {
      require(axis < data.rank(), "it has more bounds than its input has axes");
      const bool shrinks = is_set(options.shrink_axis_mask);
      const bool has_begin = !is_set(options.begin_mask);
      const bool has_end = !is_set(options.end_mask) && !shrinks;
      const std::optional<std::int64_t> begin = begins.fixed(i);
      std::optional<std::int64_t> end = ends.fixed(i);
      if (options.offset) end = begin && end ? std::optional(*begin + *end) : std::nullopt;

      Slice::Range& range = slice.ranges[axis];
      if ((begin || !has_begin) && (end || !has_end)) {
        range = python_range(has_begin ? begin : std::nullopt, has_end ? end : std::nullopt,
                             steps[i], data.size(axis));
      } else {
        const Term start = begins.at(i);
        require(has_begin && (has_end || shrinks),
                "its size is known only at run time, and shapes must be fixed. Give it both a "
                "start and an end that lies a constant past it");
        data = shrinks ? slice_from_either_end(data, axis, start, 1)
                       : slice_between(data, axis, start,
                                       options.offset ? start + ends.at(i) : ends.at(i), steps[i]);
        range = {0, data.size(axis)};
      }
      if (shrinks) {
        range.size = 1;
      } else {
        shape.push_back(range.size);
      }
      ++axis;
    }
  }
  keep_axes_until(data.rank());
  op.set_output(data.apply(slice).reshape(shape).value());
}

void read_dynamic_update_slice(const Operation& op) {
  const Emitter emitter(op.builder);
  const Term data = emitter.term(op.input(0));
  const SliceBounds bounds(op, emitter, 2);
  require(bounds.count() == data.rank(), "its positions do not fit a tensor of rank {}",
          data.rank());
  Terms starts;
  for (int axis = 0; axis < data.rank(); ++axis) starts.push_back(bounds.at(axis));
  op.set_output(replace_from(data, starts, emitter.term(op.input(1))).value());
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
      {"DYNAMIC_UPDATE_SLICE", read_dynamic_update_slice},
      {"REVERSE_V2", read_reverse},
      {"SLICE", read_slice},
      {"SPLIT", read_split},
      {"SPLIT_V", read_split_v},
      {"STRIDED_SLICE", read_strided_slice},
      {"UNPACK", read_unpack},
  };
}

}  // namespace strop::formats::tflite
