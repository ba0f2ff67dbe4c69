#include "formats/lowering/spatial.h"

#include <algorithm>
#include <utility>

#include "formats/lowering/indexing.h"
#include "formats/lowering/refusal.h"
#include "formats/lowering/volumes.h"
#include "ir/limits.h"
#include "ir/ops/conv.h"
#include "support/arithmetic.h"

namespace strop::formats {
namespace {

Term channels_last(Term data) { return data.move_axis(1, -1); }
Term channels_first(Term data) { return data.move_axis(-1, 1); }

template <typename Convolution>
Term apply_convolution(const Convolution& op, Term data, Term weights, std::optional<Term> bias) {
  if (op.window.size() == 3) {
    return channels_first(convolve_volume(op, channels_last(data), weights, bias));
  }
  Terms parameters = {weights};
  if (bias) parameters.push_back(*bias);
  return channels_first(channels_last(data).apply(op, parameters));
}

// How much more padding gives the last window, where that reaches past the padding. Ceil mode adds
// one if it starts before the input ends, and the first window is always kept.
std::int64_t overhang_of(const WindowAxis& axis, std::int64_t size, std::int64_t taps,
                         bool ceil_mode) {
  axis.with_same_padding(size, taps);  // Checks the attributes' ranges.
  const std::int64_t room = size + axis.pad_before + axis.pad_after - axis.extent(taps);
  const std::int64_t last_start = round_up(room, axis.stride);
  return (ceil_mode || room < 0) && last_start < size + axis.pad_before ? last_start - room : 0;
}

Reduce::Kind reduction_for(Pool::Kind kind) {
  return kind == Pool::Kind::Max ? Reduce::Kind::Max : Reduce::Kind::Mean;
}

Term pool_unevenly(Term data, Pool::Kind kind, int axis, std::int64_t outputs) {
  const std::int64_t size = data.size(axis);
  Terms windows;
  for (std::int64_t i = 0; i < outputs; ++i) {
    const std::int64_t start = i * size / outputs;
    const std::int64_t end = ceil_div((i + 1) * size, outputs);
    windows.push_back(data.slice(axis, start, end - start).reduce(reduction_for(kind), {axis}));
  }
  return concat(windows, axis);
}

}  // namespace

void require_spatial_axes(std::int64_t count) {
  if (count < 1 || count > 3) refuse("it is {}-D; only 1-D to 3-D are supported", count);
}

Term convolve(Term data, Term weights, std::optional<Term> bias, const Window& window,
              std::int64_t groups) {
  return apply_convolution(Conv{window, groups}, data, channels_last(weights), bias);
}

Term convolve_transposed(Term data, Term weights, std::optional<Term> bias, const Window& window,
                         std::int64_t groups) {
  require(groups > 0, "it has {} groups", groups);
  const Term by_output = groups == 1
                             ? weights.move_axis(0, -1)
                             : weights.unflatten(0, {groups, -1}).move_axis(1, -1).flatten(0, 1);
  return apply_convolution(ConvTranspose{window, groups}, data, by_output, bias);
}

Term pool(Term data, Pool op, PoolEdges edges) {
  require(op.kernel.size() == op.window.size() && data.rank() == std::ssize(op.window) + 2,
          "the kernel {} does not fit the input {}", to_string(op.kernel), to_string(data.shape()));
  Term image = channels_last(data);
  Pad zeros = {Shape(image.rank()), Shape(image.rank())};
  for (int i = 0; i < std::ssize(op.window); ++i) {
    WindowAxis& axis = op.window[i];
    const std::int64_t start = std::max<std::int64_t>(-axis.pad_before, 0);
    const std::int64_t cut_off = std::max<std::int64_t>(-axis.pad_after, 0);
    image = image.slice(i + 1, start, image.size(i + 1) - start - cut_off);
    axis.pad_before += start;
    axis.pad_after += cut_off;
    std::int64_t extra = overhang_of(axis, image.size(i + 1), op.kernel[i], edges.ceil_mode);
    if (edges.count_overhang) axis.pad_after += std::exchange(extra, 0);
    if (edges.count_padding) {
      std::swap(zeros.before[i + 1], axis.pad_before);
      std::swap(zeros.after[i + 1], axis.pad_after);
    }
    axis.pad_after += extra;
  }
  image = pad_then_crop(image, zeros);
  return channels_first(op.window.size() == 3 ? pool_volume(op, image) : image.apply(op));
}

Term adaptive_pool(Term data, Pool::Kind kind, const Shape& sizes) {
  require(data.rank() == std::ssize(sizes) + 2, "it cannot pool {} to {}", to_string(data.shape()),
          to_string(sizes));
  if (element_count(sizes) == 1) {
    Axes spatial = data.axes_from(1);
    spatial.pop_back();
    return channels_first(channels_last(data).reduce(reduction_for(kind), spatial));
  }

  require_spatial_axes(std::ssize(sizes));
  Pool even = {.kind = kind, .window = {}};
  for (const int axis : data.axes_from(2)) {
    const std::int64_t outputs = sizes[axis - 2];
    require(outputs > 0 && outputs <= limits::kMaxWindowValue, "it pools to {} elements", outputs);
    if (data.size(axis) % outputs != 0) data = pool_unevenly(data, kind, axis, outputs);
    even.kernel.push_back(data.size(axis) / outputs);
    even.window.push_back({.stride = even.kernel.back()});
  }
  return element_count(even.kernel) == 1 ? data : pool(data, even, {});
}

}  // namespace strop::formats
