#include "formats/lowering/grid_sampling.h"

#include <algorithm>

#include "formats/lowering/elements.h"
#include "formats/lowering/refusal.h"
#include "ir/ops/movement.h"

namespace strop::formats {
namespace {

/// One of the neighbours that each sample has along an axis.
struct GridTap {
  Term offset;                 ///< Its share of the pixel's number, as [samples].
  std::optional<Term> weight;  ///< As [samples,1]. The nearest neighbour has none.
};

// From -1..1 to pixels.
Term in_pixels(Term coordinate, std::int64_t size, const GridSampling& sampling) {
  const auto extent = static_cast<double>(sampling.aligns_corners ? size - 1 : size);
  const double edge = sampling.aligns_corners ? 0 : 0.5;
  Term position = (coordinate + 1) * (extent / 2) - edge;
  if (sampling.padding != GridSampling::Padding::Reflection || extent == 0) return position;

  const Term folded = (position + edge).apply(Unary::Kind::Abs);
  const Term periods = (folded / (2 * extent)).apply(Unary::Kind::Floor);
  const Term rest = folded - periods * (2 * extent);
  return rest.apply(Binary::Kind::Min, rest.scalar(2 * extent) - rest) - edge;
}

// The pixel that is read in place of one that may lie outside. Zeros are kept just past the end.
std::int64_t padded_pixel(std::int64_t pixel, std::int64_t size, const GridSampling& sampling) {
  if (pixel >= 0 && pixel < size) return pixel;
  if (sampling.padding == GridSampling::Padding::Zeros) return size;
  if (sampling.padding == GridSampling::Padding::Border || size == 1) {
    return std::clamp<std::int64_t>(pixel, 0, size - 1);
  }
  const std::int64_t repeated = sampling.aligns_corners ? 0 : 1;  // Whether the edge pixel is.
  const std::int64_t period = 2 * (size - 1 + repeated);
  const std::int64_t phase = (pixel % period + period) % period;
  return phase < size ? phase : period - repeated - phase;
}

Terms grid_weights(Term fraction, GridSampling::Mode mode) {
  const Term rest = fraction.scalar(1) - fraction;
  if (mode == GridSampling::Mode::Linear) return {rest, fraction};

  // Keys' kernel, at distances below one and between one and two.
  constexpr double kSlope = -0.75;
  const auto inner = [](Term x) { return (x * (kSlope + 2) - (kSlope + 3)) * x * x + 1; };
  const Term both = fraction * rest * kSlope;
  return {both * rest, inner(fraction), inner(rest), both * fraction};
}

std::vector<GridTap> grid_taps(Term coordinate, std::int64_t size, std::int64_t stride,
                               const GridSampling& sampling) {
  // Further out than this, every tap reads the same padding.
  constexpr std::int64_t kReach = 3;
  const Term position =
      in_pixels(coordinate, size, sampling).clamp(-kReach, static_cast<float>(size - 1 + kReach));
  const bool is_nearest = sampling.mode == GridSampling::Mode::Nearest;
  const Term whole = position.apply(is_nearest ? Unary::Kind::Round : Unary::Kind::Floor);

  // A table gives each tap's pixel. Its margin also covers a position that quantization has moved.
  const std::int64_t margin = kReach + 1 + size / 64;
  const Term entry = whole.cast(DType::Int32) + static_cast<double>(margin);
  const auto offset_of = [&](std::int64_t tap) {
    Tensor table({DType::Int32, {size + 2 * margin}});
    std::int64_t pixel = tap - margin;
    for (std::int32_t& offset : table.mutable_values<std::int32_t>()) {
      offset = static_cast<std::int32_t>(padded_pixel(pixel++, size, sampling) * stride);
    }
    return entry.emitter().constant(table).apply(Gather{0, Gather::Negative::OutOfRange}, {entry});
  };
  if (is_nearest) return {{offset_of(0), std::nullopt}};

  std::vector<GridTap> taps;
  std::int64_t tap = sampling.mode == GridSampling::Mode::Cubic ? -1 : 0;
  for (const Term weight : grid_weights((position - whole).unsqueeze(1), sampling.mode)) {
    taps.push_back({offset_of(tap++), weight});
  }
  return taps;
}

// Interpolates along the first of `axes` between what the other axes give.
Term blend_taps(Term pixels, std::span<const std::vector<GridTap>> axes,
                std::optional<Term> offset) {
  if (axes.empty()) return pixels.apply(Gather{0, Gather::Negative::OutOfRange}, {*offset});
  std::optional<Term> sum;
  for (const GridTap& tap : axes.front()) {
    Term part = blend_taps(pixels, axes.subspan(1), offset ? *offset + tap.offset : tap.offset);
    if (tap.weight) part = part * *tap.weight;
    sum = sum ? *sum + part : part;
  }
  return *sum;
}

}  // namespace

Term sample_grid(Term data, Term grid, const GridSampling& sampling) {
  const int count = data.rank() - 2;
  require(count > 0 && grid.rank() == data.rank() && grid.size(0) == data.size(0) &&
              grid.size(-1) == count && data.elements() > 0 && grid.elements() > 0,
          "the grid {} does not fit the input {}", to_string(grid.shape()),
          to_string(data.shape()));
  if (count > 3) refuse("it is {}-D; only up to 3-D is supported", count);
  if (!data.is_real() || !grid.is_real()) refuse("it is supported only for floats");

  Term image = data.move_axis(1, -1);
  if (sampling.padding == GridSampling::Padding::Zeros) {
    Pad zeros = {Shape(image.rank()), Shape(image.rank(), 1)};
    zeros.after.front() = zeros.after.back() = 0;
    image = image.apply(zeros);
  }
  const Shape strides = strides_of({image.shape().begin(), image.shape().end() - 1});
  const Term points = grid.flatten(0, -2);
  std::vector<std::vector<GridTap>> axes;
  for (int i = 0; i < count; ++i) {
    axes.push_back(
        grid_taps(points.at(1, count - 1 - i), data.size(i + 2), strides[i + 1], sampling));
  }

  std::optional<Term> first_pixel;
  if (data.size(0) > 1) {
    const auto step = static_cast<double>(strides.front());
    const Term starts = data.emitter().constant(
        arithmetic_range(0, step * static_cast<double>(data.size(0)), step, DType::Int32));
    first_pixel =
        starts.unsqueeze(1).broadcast({data.size(0), points.size(0) / data.size(0)}).flatten();
  }
  Shape shape = grid.shape();
  shape.back() = data.size(1);
  return blend_taps(image.flatten(0, -2), axes, first_pixel).reshape(shape).move_axis(-1, 1);
}

Term affine_grid(Term theta, const Shape& sizes, bool aligns_corners) {
  const std::int64_t count = std::ssize(sizes) - 2;
  require((count == 2 || count == 3) && theta.shape() == Shape{sizes[0], count, count + 1},
          "the transforms {} do not fit the size {}", to_string(theta.shape()), to_string(sizes));
  Shape shape = sizes;
  shape.erase(shape.begin() + 1);
  shape.push_back(count);
  validate({DType::Float32, shape});

  // A sum of one term for each axis, which needs no constant as large as the grid.
  Shape column(shape.size(), 1);
  column.front() = sizes[0];
  column.back() = count;
  Term grid = theta.at(2, count).reshape(column);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto size = static_cast<double>(sizes[i + 2]);
    const double extent = aligns_corners ? std::max(size - 1, 1.0) : size;
    const Term pixels = theta.emitter().constant(arithmetic_range(0, size, 1, DType::Float32));
    const Term coordinates = (pixels - (size - 1) / 2) * (2 / extent);
    const Term factors = theta.at(2, count - 1 - i).reshape(column);
    grid = grid + factors * coordinates.along(i + 1, grid);
  }
  return grid;
}

}  // namespace strop::formats
