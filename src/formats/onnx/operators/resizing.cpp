#include <algorithm>
#include <cmath>
#include "formats/lowering/resampling.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

/// The size that an axis gets, and the scale by which its positions are mapped.
struct Stretch {
  std::int64_t size;
  double scale;
};

std::vector<Stretch> stretch_by_scales(const Shape& from, const std::vector<float>& scales) {
  require(scales.size() == from.size(), "it has {} scales for {} axes", scales.size(), from.size());
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < from.size(); ++i) {
    // In float32, 10 times 0.7 is the 7 that its author meant.
    stretches.push_back({whole_size(static_cast<float>(from[i]) * scales[i]), scales[i]});
  }
  return stretches;
}

std::vector<Stretch> stretch_to_sizes(Call& call, const Shape& from, const Shape& sizes) {
  require(sizes.size() == from.size() && !sizes.empty(), "it has {} sizes for {} axes",
          sizes.size(), from.size());
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < from.size(); ++i) {
    const auto size = static_cast<double>(sizes[i]);
    stretches.push_back({whole_size(size), size / static_cast<double>(from[i])});
  }

  const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
  if (policy != "not_larger" && policy != "not_smaller") {
    call.expect("keep_aspect_ratio_policy", "stretch");
    return stretches;
  }
  const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
  const double scale = policy == "not_larger" ? least.scale : most.scale;
  for (size_t i = 0; i < from.size(); ++i) {
    stretches[i] = {whole_size(std::round(scale * static_cast<double>(from[i]))), scale};
  }
  return stretches;
}

// Opset 11 put a region of interest in front of the scales, and added coordinate modes.
bool is_early_form(const Call& call) { return call.opset() < 11; }

std::vector<Stretch> stretches_of(Call& call, const Shape& from) {
  if (call.has("scales")) return stretch_by_scales(from, call.reals("scales"));
  if (is_early_form(call)) return stretch_by_scales(from, call.known(1, "scales").to_floats());

  call.optional_input(1);  // Only tf_crop_and_resize, which is refused, looks at the region.
  const std::optional<Term> scales = call.optional_input(2);
  const std::optional<Term> sizes = call.optional_input(3);
  if (sizes && sizes->elements() > 0 && (!scales || scales->elements() == 0)) {
    return stretch_to_sizes(call, from, call.known_integers(3, "sizes"));
  }
  return stretch_by_scales(from, call.known(2, "scales").to_floats());
}

Resize::Axis sample_axis(const std::string& mode, std::int64_t from, const Stretch& stretch) {
  const double step = 1 / stretch.scale;
  const double centred = (step - 1) / 2;
  // What rounding the size cut off, in input positions.
  const double lost = static_cast<double>(from) - static_cast<double>(stretch.size) * step;

  if (mode == "asymmetric") return {stretch.size, step};
  if (mode == "half_pixel") return {stretch.size, step, centred};
  if (mode == "half_pixel_symmetric") return {stretch.size, step, centred + lost / 2};
  if (mode == "pytorch_half_pixel") return {stretch.size, step, stretch.size > 1 ? centred : 0};
  if (mode == "tf_half_pixel_for_nn") return {stretch.size, step, step / 2};
  if (mode != "align_corners") refuse("coordinate_transformation_mode='{}' is not supported", mode);

  constexpr double kRoundingNoise = 1e-3;
  if (std::abs(lost) > kRoundingNoise) {
    refuse("runtimes disagree on align_corners with a scale that gives no whole size. Use sizes");
  }
  return Resize::Axis::align_corners(from, stretch.size);
}

// In float32, as onnxruntime finds it, where a position that is whole on paper may fall short.
float position_for_nearest(const std::string& mode, std::int64_t from, const Resize::Axis& samples,
                           std::int64_t index) {
  const auto i = static_cast<float>(index);
  const auto scale = static_cast<float>(1 / samples.step);
  const auto input_size = static_cast<float>(from);
  const auto size = static_cast<float>(samples.size);
  if (mode == "asymmetric") return i / scale;
  if (mode == "tf_half_pixel_for_nn") return (i + 0.5F) / scale;
  if (mode == "half_pixel_symmetric") {
    const float offset = input_size / 2 * (1 - size / (scale * input_size));
    return static_cast<float>(offset + (i + 0.5) / scale - 0.5);
  }
  if (samples.size == 1 && mode != "half_pixel") return 0;
  if (mode == "align_corners") return i * (input_size - 1) / (size - 1);
  return (i + 0.5F) / scale - 0.5F;
}

enum class Rounding { Down, Up, HalfDown, HalfUp };

double round_position(double position, Rounding rounding) {
  constexpr double kTieSlack = 1e-6;  // onnxruntime's.
  switch (rounding) {
    case Rounding::Down: return std::floor(position);
    case Rounding::Up: return std::ceil(position);
    case Rounding::HalfDown: return std::ceil(position - 0.5 - kTieSlack);
    case Rounding::HalfUp: return std::floor(position + 0.5 + kTieSlack);
  }
  fail_internally("unknown rounding");
}

Rounding rounding_of(Call& call, const Sampling& sampling) {
  if (is_early_form(call)) {
    const auto shrinks = [](const Resize::Axis& axis) { return axis.step > 1; };
    if (std::ranges::any_of(sampling, shrinks)) refuse("shrinking needs opset 11 or later");
    return Rounding::Down;
  }
  const std::string mode = call.text("nearest_mode", "round_prefer_floor");
  if (mode == "floor") return Rounding::Down;
  if (mode == "ceil") return Rounding::Up;
  if (mode == "round_prefer_ceil") return Rounding::HalfUp;
  call.expect("nearest_mode", "round_prefer_floor");
  return Rounding::HalfDown;
}

Sampling sampling_of(Call& call, Term x, const std::string& mode) {
  const Shape axes = call.integers("axes", first_axes(x.rank()));
  Shape from;
  for (const std::int64_t axis : axes) from.push_back(x.size(axis));
  const std::vector<Stretch> stretches = stretches_of(call, from);

  Sampling sampling = unchanged_sampling(x.shape());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Resize::Axis samples = sample_axis(mode, from[i], stretches[i]);
    if (stretches[i].scale != 1) sampling[x.resolve(axes[i])] = samples;
  }
  return sampling;
}

Term resize(Call& call) {
  const Term x = call.input();
  const std::string coordinates = call.text("coordinate_transformation_mode",
                                            is_early_form(call) ? "asymmetric" : "half_pixel");
  const Sampling sampling = sampling_of(call, x, coordinates);
  const std::string mode = call.text("mode", "nearest");
  // Exporters write out the attributes of every mode, whichever they use.
  call.ignore({"extrapolation_value", "nearest_mode"});
  const Filter filter = {mode == "cubic" ? Filter::Kind::Cubic : Filter::Kind::Linear,
                         call.real("cubic_coeff_a", -0.75F), call.flag("antialias"),
                         call.flag("exclude_outside")};
  if (mode == "linear" || mode == "cubic") return resize_filtered(x, sampling, filter);
  call.expect("mode", "nearest");
  const Rounding rounding = rounding_of(call, sampling);
  return resize_nearest(x, sampling, [&](int axis, std::int64_t i) {
    return round_position(position_for_nearest(coordinates, x.size(axis), sampling[axis], i),
                          rounding);
  });
}

constexpr auto kResizingOperators = std::to_array<OnnxOperator>({
    {"Resize", resize},
    {"Upsample", resize},
});

}  // namespace

OnnxFamily resizing_operators() { return kResizingOperators; }

}  // namespace strop::formats::onnx
