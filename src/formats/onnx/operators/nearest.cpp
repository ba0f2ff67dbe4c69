#include "formats/onnx/operators/nearest.h"

#include <algorithm>
#include <cmath>

#include "formats/lowering/indexing.h"
#include "ir/allowance.h"

namespace strop::formats::onnx {
namespace {

constexpr std::string_view kCropping = "tf_crop_and_resize";

struct NearestAxis {
  float from;
  float to;
  float scale;
  float region_start = 0;  // As shares of the input, for tf_crop_and_resize.
  float region_end = 1;
};

float position_in_region(const NearestAxis& axis, float i) {
  const float last = axis.from - 1;
  if (axis.to == 1) return static_cast<float>(0.5 * (axis.region_start + axis.region_end) * last);
  return axis.region_start * last +
         i * (axis.region_end - axis.region_start) * last / (axis.to - 1);
}

float source_position(const std::string& mode, const NearestAxis& axis, float i) {
  if (mode == "asymmetric") return i / axis.scale;
  if (mode == "half_pixel") return (i + 0.5F) / axis.scale - 0.5F;
  if (mode == "pytorch_half_pixel") return axis.to > 1 ? (i + 0.5F) / axis.scale - 0.5F : 0;
  if (mode == "tf_half_pixel_for_nn") return (i + 0.5F) / axis.scale;
  if (mode == "align_corners") return axis.to > 1 ? i * (axis.from - 1) / (axis.to - 1) : 0;
  if (mode == kCropping) return position_in_region(axis, i);
  if (mode != "half_pixel_symmetric")
    refuse("coordinate_transformation_mode='{}' is not supported", mode);
  const float offset = axis.from / 2 * (1 - axis.to / (axis.scale * axis.from));
  return static_cast<float>(offset + (i + 0.5) / axis.scale - 0.5);
}

enum class Rounding { Down, Up, HalfDown, HalfUp };

Rounding rounding_of(Call& call, const NearestAxis& axis) {
  if (is_early_form(call)) return axis.scale < 1 ? Rounding::Up : Rounding::Down;
  const std::string mode = call.text("nearest_mode", "round_prefer_floor");
  if (mode == "floor") return Rounding::Down;
  if (mode == "ceil") return Rounding::Up;
  if (mode == "round_prefer_ceil") return Rounding::HalfUp;
  call.expect("nearest_mode", "round_prefer_floor");
  return Rounding::HalfDown;
}

float round_position(float position, Rounding rounding) {
  constexpr float kTieSlack = 1e-6F;  // onnxruntime's.
  const bool is_tie = std::abs(position - std::floor(position) - 0.5F) <= kTieSlack;
  if (rounding == Rounding::Down || (is_tie && rounding == Rounding::HalfDown))
    return std::floor(position);
  return rounding == Rounding::Up || is_tie ? std::ceil(position) : std::round(position);
}

// x with one more element at the end of `axis`, which holds `value`.
Term with_spare_element(Term x, int axis, float value) {
  Pad spare = {Shape(x.rank()), Shape(x.rank()), Pad::Mode::Constant,
               x.is_real() ? value : std::trunc(value)};
  spare.after[axis] = 1;
  return x.apply(spare);
}

Term pick_along(Call& call, Term x, int axis, const std::string& mode, const NearestAxis& sizes,
                std::int64_t count) {
  const Rounding rounding = rounding_of(call, sizes);
  const std::int64_t outside = x.size(axis);
  const float last = sizes.from - 1;
  Allowance::spend(count * size_of(DType::Int64));
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < count; ++i) {
    const float position = source_position(mode, sizes, static_cast<float>(i));
    require(std::isfinite(position), "its size or scale is out of range");
    const auto nearest =
        static_cast<std::int64_t>(std::clamp(round_position(position, rounding), 0.0F, last));
    const bool extrapolates = mode == kCropping && (position < 0 || position > last);
    indices.push_back(extrapolates ? outside : std::min(nearest, outside - 1));
  }
  if (std::ranges::count(indices, outside) > 0) {
    x = with_spare_element(x, axis, call.real("extrapolation_value", 0));
  }
  return x.gather(axis, indices);
}

}  // namespace

Term resize_to_nearest(Call& call, const std::string& coordinates, const Shape& axes,
                       std::span<const Stretch> stretches) {
  Term x = call.quantized_input(0);
  require(x.elements() > 0, "its input is empty");
  const size_t count = axes.size();
  std::vector<float> region;
  if (coordinates == kCropping) {
    region = call.known(1, "roi").to_floats();
    require(region.size() == 2 * count, "its roi has {} numbers for {} axes", region.size(), count);
  }
  for (size_t i = 0; i < count; ++i) {
    NearestAxis sizes = {static_cast<float>(x.size(axes[i])), static_cast<float>(stretches[i].size),
                         static_cast<float>(stretches[i].scale)};
    if (sizes.scale == 1) continue;
    if (!region.empty())
      std::tie(sizes.region_start, sizes.region_end) = std::pair(region[i], region[count + i]);
    x = pick_along(call, x, x.resolve(axes[i]), coordinates, sizes, stretches[i].size);
  }
  return x;
}

}  // namespace strop::formats::onnx
