#include <algorithm>
#include <cmath>
#include "formats/lowering/grid_sampling.h"
#include "formats/lowering/resampling.h"
#include "formats/onnx/operators/nearest.h"
#include "formats/onnx/operators/operators.h"
#include "ir/ops/conversion.h"

namespace strop::formats::onnx {
namespace {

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
    const float size = static_cast<float>(scale) * static_cast<float>(from[i]);
    stretches[i] = {whole_size(std::round(size)), scale};
  }
  return stretches;
}

std::vector<Stretch> stretches_of(Call& call, const Shape& from) {
  if (call.has("scales")) return stretch_by_scales(from, call.reals("scales"));
  if (is_early_form(call)) return stretch_by_scales(from, call.known(1, "scales").to_floats());

  call.optional_input(1);  // Only tf_crop_and_resize looks at the region.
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

Term resize(Call& call) {
  const Term x = call.quantized_input(0);
  const std::string coordinates = call.text("coordinate_transformation_mode",
                                            is_early_form(call) ? "asymmetric" : "half_pixel");
  const Shape axes = call.integers("axes", first_axes(x.rank()));
  Shape from;
  for (const std::int64_t axis : axes) from.push_back(x.size(axis));
  const std::vector<Stretch> stretches = stretches_of(call, from);

  const std::string mode = call.text("mode", "nearest");
  // Exporters write out the attributes of every mode, whichever they use.
  call.ignore({"extrapolation_value", "nearest_mode"});
  const Filter filter = {mode == "cubic" ? Filter::Kind::Cubic : Filter::Kind::Linear,
                         call.real("cubic_coeff_a", -0.75F), call.flag("antialias"),
                         call.flag("exclude_outside")};
  // onnxruntime disregards scales that are too slight to change any size.
  if (std::ranges::equal(stretches, from, {}, &Stretch::size)) return x;
  if (mode != "linear" && mode != "cubic") {
    call.expect("mode", "nearest");
    return resize_to_nearest(call, coordinates, axes, stretches);
  }
  Sampling sampling = unchanged_sampling(x.shape());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Resize::Axis samples = sample_axis(coordinates, from[i], stretches[i]);
    if (stretches[i].scale != 1) sampling[x.resolve(axes[i])] = samples;
  }
  const TensorType& type = x.value().type();
  if (!type.is_quantized()) return resize_filtered(x, sampling, filter);
  const Term reals = resize_filtered(x.apply(Dequantize{}), sampling, filter);
  const Term result = reals.apply(Quantize{type.dtype});
  result.value().set_quantization(type.quantization);
  return result;
}

Term grid_sample(Call& call) {
  GridSampling sampling = {.aligns_corners = call.flag("align_corners")};
  // Opset 20 dropped the "bi" from these names.
  const std::string mode = call.text("mode", "linear");
  if (mode == "nearest") {
    sampling.mode = GridSampling::Mode::Nearest;
  } else if (mode == "cubic" || mode == "bicubic") {
    sampling.mode = GridSampling::Mode::Cubic;
  } else if (mode != "bilinear") {
    call.expect("mode", "linear");
  }
  const std::string padding = call.text("padding_mode", "zeros");
  if (padding == "border") {
    sampling.padding = GridSampling::Padding::Border;
  } else if (padding == "reflection") {
    sampling.padding = GridSampling::Padding::Reflection;
  } else {
    call.expect("padding_mode", "zeros");
  }
  return sample_grid(call.input(0), call.input(1), sampling);
}

Term grid_of_transforms(Call& call) {
  return affine_grid(call.input(0), call.known_integers(1, "size"), call.flag("align_corners"));
}

constexpr auto kResizingOperators = std::to_array<OnnxOperator>({
    {"AffineGrid", grid_of_transforms},
    {"GridSample", grid_sample},
    {"Resize", resize},
    {"Upsample", resize},
});

}  // namespace

OnnxFamily resizing_operators() { return kResizingOperators; }

}  // namespace strop::formats::onnx
