
#include "formats/lowering/resampling.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

enum class Grid { Corner, Centre };

// The overloads spell a scale as a list, or as one argument per axis. Zero stands for none.
std::vector<double> scale_factors(Call& call, int count) {
  if (call.has("scale_factors")) return call.reals("scale_factors");
  if (count == 1) return {call.real("scales", 0)};
  return {call.real("scales_h", 0), call.real("scales_w", 0)};
}

Sampling sampling_of(Call& call, Term x, Grid grid) {
  const int count = x.rank() - 2;
  const std::vector<double> factors = scale_factors(call, count);
  require(std::ssize(factors) == count, "its scales do not fit {}", to_string(x.shape()));
  const bool aligns_corners = call.flag("align_corners");

  Sampling sampling = unchanged_sampling(x.shape());
  for (int i = 0; i < count; ++i) {
    const std::int64_t from = x.size(i + 2);
    const std::int64_t to = call.has("output_size")
                                ? call.per_axis("output_size", count)[i]
                                : whole_size(static_cast<double>(from) * factors[i]);
    if (to == from) continue;
    Resize::Axis& axis = sampling[i + 2];
    axis = Resize::Axis::asymmetric(from, to);
    if (factors[i] > 0) axis.step = 1 / factors[i];
    if (grid == Grid::Centre) axis.offset = (axis.step - 1) / 2;
    if (aligns_corners) axis = Resize::Axis::align_corners(from, to);
  }
  return sampling;
}

template <Grid Origin>
Term upsample_nearest(Call& call) {
  const Term x = call.self();
  const Rounding rounding = Origin == Grid::Corner ? Rounding::Down : Rounding::HalfUp;
  return resize_nearest(x, sampling_of(call, x, Origin), rounding);
}

template <Filter::Kind Kind>
Term upsample_filtered(Call& call) {
  const Term x = call.self();
  return resize_filtered(x, sampling_of(call, x, Grid::Centre), {Kind});
}

Term upsample_antialiased(Call& call) {
  if (call.flag("align_corners")) refuse("antialiasing is not supported with align_corners=True");
  const Term x = call.self();
  const Filter filter = {.antialias = true, .exclude_outside = true};
  return resize_filtered(x, sampling_of(call, x, Grid::Centre), filter);
}

constexpr auto kResizingOperators = std::to_array<AtenOperator>({
    {"_upsample_bilinear2d_aa", upsample_antialiased},
    {"_upsample_nearest_exact1d", upsample_nearest<Grid::Centre>},
    {"_upsample_nearest_exact2d", upsample_nearest<Grid::Centre>},
    {"upsample_bicubic2d", upsample_filtered<Filter::Kind::Cubic>},
    {"upsample_bilinear2d", upsample_filtered<Filter::Kind::Linear>},
    {"upsample_linear1d", upsample_filtered<Filter::Kind::Linear>},
    {"upsample_nearest1d", upsample_nearest<Grid::Corner>},
    {"upsample_nearest2d", upsample_nearest<Grid::Corner>},
});

}  // namespace

AtenFamily resizing_operators() { return kResizingOperators; }

}  // namespace strop::formats::pt2
