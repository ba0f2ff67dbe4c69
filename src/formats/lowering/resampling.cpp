#include "formats/lowering/resampling.h"

#include <algorithm>
#include <cmath>

#include "ir/allowance.h"
#include "ir/limits.h"
#include "ir/ops/matmul.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::formats {
namespace {

double position_of(const Resize::Axis& axis, std::int64_t index) {
  return static_cast<double>(index) * axis.step + axis.offset;
}

// Checks the sampling, too.
Axes resampled_axes(Term data, const Sampling& sampling) {
  constexpr auto kFarthest = static_cast<double>(limits::kMaxWindowValue);
  Axes axes;
  Shape shape;
  for (const int axis : data.axes_from(0)) {
    const Resize::Axis& samples = sampling.at(axis);
    shape.push_back(samples.size);
    if (samples == Resize::Axis{data.size(axis)}) continue;
    require(samples.size > 0 && data.size(axis) > 0 && std::abs(samples.step) <= kFarthest &&
                std::abs(samples.offset) <= kFarthest,
            "its size or scale is out of range");
    axes.push_back(axis);
  }
  validate({data.dtype(), shape});
  return axes;
}

// The cubic is Keys' convolution kernel.
double filter_weight(const Filter& filter, double distance) {
  const double x = std::abs(distance);
  const double a = filter.cubic_coefficient;
  if (filter.kind == Filter::Kind::Linear) return std::max(1 - x, 0.0);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

// Row i holds each input position's share in output i.
Tensor filter_matrix(const Filter& filter, const Resize::Axis& samples, std::int64_t input_size) {
  const double width = filter.antialias ? std::max(samples.step, 1.0) : 1;
  const double reach = width * (filter.kind == Filter::Kind::Cubic ? 2 : 1);
  if (samples.size * input_size > limits::kMaxTensorBytes / size_of(DType::Float32)) {
    limits::exceed(
        "this filter from {} to {} elements needs a matrix over the limit of {}. Resize shorter "
        "pieces, or use plain linear interpolation",
        with_commas(input_size), with_commas(samples.size), format_bytes(limits::kMaxTensorBytes));
  }
  Tensor matrix({DType::Float32, {samples.size, input_size}});
  Allowance::spend(samples.size * std::llround(2 * reach));  // Taps beyond the input take time too.
  for (std::int64_t i = 0; i < samples.size; ++i) {
    const std::span row = matrix.mutable_values<float>().subspan(i * input_size, input_size);
    const double centre = position_of(samples, i);
    const std::int64_t last = std::llround(centre + reach);
    double total = 0;
    for (std::int64_t tap = std::llround(centre - reach); tap <= last; ++tap) {
      const std::int64_t inside = std::clamp<std::int64_t>(tap, 0, input_size - 1);
      if (filter.exclude_outside && inside != tap) continue;
      const double weight = filter_weight(filter, (static_cast<double>(tap) - centre) / width);
      row[inside] += static_cast<float>(weight);
      total += weight;
    }
    for (float& share : row) share = static_cast<float>(share / total);
  }
  return matrix;
}

}  // namespace

Sampling unchanged_sampling(const Shape& shape) {
  Sampling sampling;
  for (const std::int64_t size : shape) sampling.push_back({size});
  return sampling;
}

std::int64_t whole_size(double size) {
  require(size >= 1 && size <= limits::kMaxWindowValue, "it resizes to {} elements", size);
  return static_cast<std::int64_t>(size);
}

Term resize_nearest(Term data, const Sampling& sampling,
                    const std::function<double(int, std::int64_t)>& choose) {
  for (const int axis : resampled_axes(data, sampling)) {
    const auto last = static_cast<double>(data.size(axis) - 1);
    Allowance::spend(sampling[axis].size * size_of(DType::Int64));
    std::vector<std::int64_t> indices;
    for (std::int64_t i = 0; i < sampling[axis].size; ++i) {
      indices.push_back(static_cast<std::int64_t>(std::clamp(choose(axis, i), 0.0, last)));
    }
    data = data.gather(axis, indices);
  }
  return data;
}

Term resize_filtered(Term data, const Sampling& sampling, const Filter& filter) {
  const Axes axes = resampled_axes(data, sampling);
  if (axes.empty()) return data;

  const bool is_bilinear = filter.kind == Filter::Kind::Linear && !filter.antialias;
  if (is_bilinear && data.rank() == 4 && axes.front() >= 2) {
    return data.move_axis(1, -1).apply(Resize{{sampling[2], sampling[3]}}).move_axis(-1, 1);
  }
  if (is_bilinear && data.rank() == 4 && axes.front() >= 1 && axes.back() <= 2) {
    return data.apply(Resize{{sampling[1], sampling[2]}});
  }
  if (is_bilinear && data.rank() == 3 && axes.front() == 2) {
    const Term row = data.move_axis(1, -1).unsqueeze(1);
    return row.apply(Resize{{Resize::Axis{}, sampling[2]}}).squeeze({1}).move_axis(-1, 1);
  }
  for (const int axis : axes) {
    const Term matrix =
        data.emitter().constant(filter_matrix(filter, sampling[axis], data.size(axis)));
    data = data.move_axis(axis, -1).apply(FullyConnected{}, {matrix}).move_axis(-1, axis);
  }
  return data;
}

}  // namespace strop::formats
