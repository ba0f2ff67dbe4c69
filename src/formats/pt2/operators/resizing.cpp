#include <algorithm>
#include <cmath>

#include "formats/lowering/grid_sampling.h"
#include "formats/lowering/resampling.h"
#include "formats/pt2/operators/operators.h"
#include "formats/pt2/strides.h"

namespace strop::formats::pt2 {
namespace {

// The overloads spell a scale as a list, or as one argument per axis. Zero stands for none.
std::vector<double> scale_factors(Call& call, int count) {
  if (call.has("scale_factors")) return call.reals("scale_factors");
  if (count == 1) return {call.real("scales", 0)};
  if (count == 3) {
    return {call.real("scales_d", 0), call.real("scales_h", 0), call.real("scales_w", 0)};
  }
  return {call.real("scales_h", 0), call.real("scales_w", 0)};
}

// Each output position is `step` input positions past the one before.
Sampling stretched(Call& call, Term x) {
  const int count = x.rank() - 2;
  const std::vector<double> factors = scale_factors(call, count);
  require(std::ssize(factors) == count, "its scales do not fit {}", to_string(x.shape()));

  Sampling sampling = unchanged_sampling(x.shape());
  for (int i = 0; i < count; ++i) {
    const std::int64_t from = x.size(i + 2);
    const std::int64_t to = whole_size(
        call.has("output_size") ? static_cast<double>(call.per_axis("output_size", count)[i])
                                : static_cast<double>(from) * factors[i]);
    sampling[i + 2] = Resize::Axis::asymmetric(from, to);
    if (factors[i] > 0) sampling[i + 2].step = 1 / factors[i];
  }
  return sampling;
}

// PyTorch has two kernels for nearest resizing, and they pick different elements in some cases.
bool takes_channels_last_kernel(const Call& call, Term x, const Sampling& sampling) {
  constexpr std::int64_t kSmallImage = 128;  // Its height and width together.
  constexpr std::int64_t kFewChannels = 3;
  if (x.rank() != 4) return false;
  return sampling[2].size + sampling[3].size <= kSmallImage ||
         (x.size(1) > kFewChannels && is_dense(call.self_meta(), {0, 2, 3, 1}));
}

// PyTorch finds it in float32, where a position that is whole on paper may fall just short.
float nearest_position(const Resize::Axis& samples, std::int64_t index, float shift) {
  return std::floor((static_cast<float>(index) + shift) * static_cast<float>(samples.step));
}

// The general kernel takes the half off and puts it back, rounding each time.
float nearest_in_general_kernel(const Resize::Axis& samples, std::int64_t index) {
  const double step = static_cast<float>(samples.step);
  const double centre = step * (static_cast<double>(index) + 0.5) - 0.5;
  return std::floor(static_cast<float>(std::max(centre, 0.0)) + 0.5F);
}

Term upsample_nearest(Call& call) {
  const Term x = call.self();
  Sampling sampling = stretched(call, x);
  if (takes_channels_last_kernel(call, x, sampling)) {
    // That kernel disregards the scale where the size stays or doubles.
    for (const int axis : x.axes_from(2)) {
      const std::int64_t from = x.size(axis);
      const std::int64_t to = sampling[axis].size;
      if (to == from || to == 2 * from) sampling[axis] = Resize::Axis::asymmetric(from, to);
    }
  }
  return resize_nearest(x, sampling, [&](int axis, std::int64_t i) {
    return nearest_position(sampling[axis], i, 0);
  });
}

Term upsample_nearest_exact(Call& call) {
  const Term x = call.self();
  const Sampling sampling = stretched(call, x);
  const bool rounds_once = takes_channels_last_kernel(call, x, sampling);
  return resize_nearest(x, sampling, [&](int axis, std::int64_t i) {
    return rounds_once ? nearest_position(sampling[axis], i, 0.5F)
                       : nearest_in_general_kernel(sampling[axis], i);
  });
}

Term filter_from_centres(Call& call, const Filter& filter) {
  const Term x = call.self();
  const bool aligns_corners = call.flag("align_corners");
  Sampling sampling = stretched(call, x);
  for (const int axis : x.axes_from(2)) {
    Resize::Axis& samples = sampling[axis];
    samples.offset = (samples.step - 1) / 2;
    if (aligns_corners) samples = Resize::Axis::align_corners(x.size(axis), samples.size);
    // Only the cubic filter applies a scale that is too slight to change the size.
    const bool follows_scale = filter.kind == Filter::Kind::Cubic && !aligns_corners;
    if (samples.size == x.size(axis) && !follows_scale) samples = {samples.size};
  }
  return resize_filtered(x, sampling, filter);
}

template <Filter::Kind Kind>
Term upsample_filtered(Call& call) {
  return filter_from_centres(call, {Kind});
}

Term upsample_antialiased(Call& call) {
  if (call.flag("align_corners")) refuse("antialiasing is not supported with align_corners=True");
  return filter_from_centres(call, {.antialias = true, .exclude_outside = true});
}

// PyTorch numbers the modes and the paddings in the order that `GridSampling` has them.
Term grid_sampler(Call& call) {
  const auto choice = [&](std::string_view name) {
    const std::int64_t code = call.integer(name);
    if (code < 0 || code > 2) refuse("{}={} is not supported", name, code);
    return code;
  };
  const GridSampling sampling = {static_cast<GridSampling::Mode>(choice("interpolation_mode")),
                                 static_cast<GridSampling::Padding>(choice("padding_mode")),
                                 call.flag("align_corners")};
  const Term x = call.self();
  return sample_grid(x, call.tensor("grid"), sampling);
}

Term affine_grid_generator(Call& call) {
  return affine_grid(call.self(), call.integers("size"), call.flag("align_corners"));
}

constexpr auto kResizingOperators = std::to_array<AtenOperator>({
    {"_upsample_bilinear2d_aa", upsample_antialiased},
    {"_upsample_nearest_exact1d", upsample_nearest_exact},
    {"_upsample_nearest_exact2d", upsample_nearest_exact},
    {"affine_grid_generator", affine_grid_generator},
    {"grid_sampler", grid_sampler},
    {"grid_sampler_2d", grid_sampler},
    {"grid_sampler_3d", grid_sampler},
    {"upsample_bicubic2d", upsample_filtered<Filter::Kind::Cubic>},
    {"upsample_bilinear2d", upsample_filtered<Filter::Kind::Linear>},
    {"upsample_linear1d", upsample_filtered<Filter::Kind::Linear>},
    {"upsample_nearest1d", upsample_nearest},
    {"upsample_nearest2d", upsample_nearest},
    {"upsample_nearest3d", upsample_nearest},
    {"upsample_trilinear3d", upsample_filtered<Filter::Kind::Linear>},
});

}  // namespace

AtenFamily resizing_operators() { return kResizingOperators; }

}  // namespace strop::formats::pt2
