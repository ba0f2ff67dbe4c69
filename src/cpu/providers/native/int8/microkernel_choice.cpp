#include "cpu/providers/native/int8/microkernel_choice.h"

#include <algorithm>

#include "cpu/providers/native/int8/sweep.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// A step takes elements that lie side by side, so each unbroken run of a window is padded.
std::int64_t padded_depth(const ConvLayer& layer, const Sweep& sweep, int step_products) {
  const std::int64_t rows = std::ssize(sweep.rows.taps);
  const std::int64_t columns = std::ssize(sweep.columns.taps);
  if (layer.is_depthwise()) return round_up(rows * columns, step_products);
  const bool joins_taps = layer.groups == 1 && layer.columns.window.dilation == 1;
  return joins_taps ? rows * round_up(columns * layer.input_channels, step_products)
                    : rows * columns * round_up(layer.input_channels, step_products);
}

}  // namespace

double int8_layer_work(const ConvLayer& layer, const Int8Microkernel& microkernel, int lanes) {
  constexpr double kWorkPerResult = 4;
  constexpr double kWorkPerWeightByte = 0.25;
  const std::int64_t panel = std::int64_t{microkernel.vectors} * lanes;
  double work = 0;
  for (const Sweep& sweep : sweeps_of(layer, panel)) {
    const auto channels = static_cast<double>(
        layer.is_depthwise() ? round_up(sweep.output_channels, panel)
                             : layer.groups * round_up(layer.output_channels, lanes));
    const auto depth = static_cast<double>(padded_depth(layer, sweep, microkernel.step_products));
    const auto pixels = static_cast<double>(round_up(sweep.pixels(), microkernel.fewest_pixels));
    work += channels * (pixels * (microkernel.work * depth + kWorkPerResult) +
                        kWorkPerWeightByte * depth * element_bytes(microkernel.factors));
  }
  return work;
}

const Int8Microkernel& choose_microkernel(const ConvLayer& layer, const Routines& routines,
                                          const Settings& settings) {
  const bool is_symmetric = std::ranges::all_of(layer.node->input(1).quantization().zero_points,
                                                [](std::int32_t zero) { return zero == 0; });
  const auto rank = [&](const Int8Microkernel& microkernel) {
    const bool is_wide = microkernel.factors == Factors::Shorts;
    const bool fits = has_all(routines.features, microkernel.needs) &&
                      microkernel.is_depthwise() == layer.is_depthwise() &&
                      (is_symmetric || is_wide);
    const bool wastes_memory =
        settings.spares_memory() && (is_wide || microkernel.packing == Packing::Bounded);
    return std::tuple(!fits, wastes_memory,
                      fits ? int8_layer_work(layer, microkernel, routines.lanes) : 0);
  };
  return *std::ranges::min_element(routines.int8_microkernels, {}, rank);
}

}  // namespace strop::cpu::native
