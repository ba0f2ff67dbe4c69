#include "cpu/providers/native/int8/sweep.h"

#include "ir/geometry/phases.h"

namespace strop::cpu::native {
namespace {

SweepAxis sweep_along(const ConvAxis& axis) {
  SweepAxis sweep = {.inputs = axis.input,
                     .start = -axis.padding_before(),
                     .stride = axis.window.stride,
                     .reach = axis.window.extent(axis.taps),
                     .windows = axis.output};
  for (std::int64_t tap = 0; tap < axis.taps; ++tap) {
    sweep.taps.push_back({tap, tap * axis.window.dilation});
  }
  return sweep;
}

SweepAxis sweep_along(const ConvAxis& axis, const Phase& phase) {
  SweepAxis sweep = {.inputs = axis.input, .windows = phase.outputs};
  if (phase.taps.empty()) return sweep;
  sweep.start = phase.taps.front().input;
  sweep.reach = phase.taps.back().input - sweep.start + 1;
  for (const Phase::Tap& tap : phase.taps) {
    sweep.taps.push_back({tap.index, tap.input - sweep.start});
  }
  return sweep;
}

Sweep sweep_without_axes(const ConvLayer& layer) {
  const std::int64_t channels = layer.groups * layer.output_channels;
  return {.batch = layer.batch,
          .input_channels = layer.groups * layer.input_channels,
          .output_channels = channels,
          .output = {channels, layer.columns.output * channels},
          .output_image_step = layer.rows.output * layer.columns.output * channels};
}

std::vector<Sweep> phase_sweeps(const ConvLayer& layer) {
  const Sweep whole = sweep_without_axes(layer);
  std::vector<Sweep> sweeps;
  const std::vector<Phase> column_phases = phases_of(layer.columns);
  for (const Phase& down : phases_of(layer.rows)) {
    for (const Phase& across : column_phases) {
      Sweep& sweep = sweeps.emplace_back(whole);
      sweep.rows = sweep_along(layer.rows, down);
      sweep.columns = sweep_along(layer.columns, across);
      sweep.output_start = whole.output.at(down.first_output, across.first_output);
      sweep.output.row_step *= layer.rows.window.stride;
      sweep.output.pixel_step *= layer.columns.window.stride;
    }
  }
  return sweeps;
}

}  // namespace

Sweep sweep_of(const ConvLayer& layer) {
  Sweep sweep = sweep_without_axes(layer);
  sweep.rows = sweep_along(layer.rows);
  sweep.columns = sweep_along(layer.columns);
  return sweep;
}

std::vector<Sweep> sweeps_of(const ConvLayer& layer) {
  if (layer.is_transposed) return phase_sweeps(layer);
  Sweep sweep = sweep_of(layer);
  if (layer.is_pointwise()) {
    sweep.columns.inputs = sweep.columns.windows = sweep.pixels();
    sweep.batch = sweep.rows.inputs = sweep.rows.windows = 1;
  }
  return {sweep};
}

}  // namespace strop::cpu::native
