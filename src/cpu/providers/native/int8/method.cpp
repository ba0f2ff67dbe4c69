#include "cpu/providers/native/int8/method.h"

#include <algorithm>
#include <tuple>

#include "cpu/providers/native/int8/operands.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

bool pads_with_zero_point(const ConvLayer& layer) {
  return layer.pad == nullptr ||
         (layer.pad->as<Pad>().mode == Pad::Mode::Constant &&
          layer.input().quantization() == layer.pad->output().quantization());
}

bool suits_windows(const Int8Microkernel& microkernel, const ConvLayer& layer) {
  if (microkernel.packing != Packing::DepthwiseRows) {
    return microkernel.is_depthwise() == layer.is_depthwise();
  }
  const WindowAxis& down = layer.rows.window;
  return layer.is_depthwise() && layer.rows.taps == 3 && down.dilation == 1 && down.stride <= 2 &&
         layer.columns.taps <= 3 && layer.rows.output > 1;
}

// A step takes elements that lie side by side, so each unbroken run of a window is padded.
std::int64_t padded_depth(const ConvLayer& layer, const Sweep& sweep, const Int8Method& method) {
  const int step = method.microkernel->step_products;
  const std::int64_t rows = std::ssize(sweep.rows.taps);
  const std::int64_t columns = std::ssize(sweep.columns.taps);
  if (method.microkernel->packing == Packing::DepthwiseRows) return rows * step;
  if (layer.is_depthwise()) return round_up(rows * columns, step);
  if (method.joined > 1) {
    return rows * round_up(sweep.columns.span(method.joined) * layer.input_channels, step);
  }
  const std::int64_t channels = method.merged * layer.input_channels;
  const bool joins_taps = layer.groups == method.merged && layer.columns.window.dilation == 1;
  return joins_taps ? rows * round_up(columns * channels, step)
                    : rows * columns * round_up(channels, step);
}

double work_of(const ConvLayer& layer, const Sweep& sweep, const Int8Method& method, int lanes) {
  constexpr double kWorkPerResult = 4.5;
  constexpr double kWorkToRegroup = 1.5;
  constexpr double kWorkPerWeightByte = 0.5;
  constexpr double kConstantBytes = kPanelConstants * sizeof(std::int32_t);
  const Int8Microkernel& microkernel = *method.microkernel;
  const std::int64_t own_channels = method.joined * method.merged * layer.output_channels;
  const auto channels = static_cast<double>(
      layer.is_depthwise() ? round_up(method.joined * sweep.output_channels,
                                      std::int64_t{microkernel.vectors} * lanes)
                           : layer.groups / method.merged * round_up(own_channels, lanes));
  const auto depth = static_cast<double>(padded_depth(layer, sweep, method));
  const auto pixels =
      static_cast<double>(round_up(sweep.pixels() / method.joined, microkernel.fewest_pixels));
  const bool regroups = microkernel.packing == Packing::ByChannel;
  const double pace = layer.is_depthwise() || regroups ? 1 : slowdown_by_loads(own_channels, lanes);
  const double finishing = kWorkPerResult + (regroups ? kWorkToRegroup : 0);
  const double weight_bytes = depth * element_bytes(microkernel.factors) + kConstantBytes;
  return channels * (pixels * (pace * microkernel.work * depth + finishing) +
                     kWorkPerWeightByte * weight_bytes);
}

// Joining gives a dense layer more weights, most of them zero.
std::int64_t most_joined(const Request& request, const ConvLayer& layer) {
  constexpr std::int64_t kMostDepthwiseChannels = 1024;
  constexpr std::int64_t kMostPixels = 64;
  if (layer.is_depthwise()) {
    return std::clamp<std::int64_t>(kMostDepthwiseChannels / layer.groups, 1, kMostPixels);
  }
  if (layer.is_transposed || layer.groups > 1 || request.settings().spares_memory()) return 1;
  return std::max<std::int64_t>(1, 3 * request.routines().lanes / layer.output_channels);
}

// The most groups whose results fit one vector.
std::int64_t groups_to_merge(const ConvLayer& layer, int lanes) {
  if (layer.is_depthwise()) return 1;
  std::int64_t merged = std::max<std::int64_t>(1, lanes / layer.output_channels);
  while (layer.groups % merged != 0) --merged;
  return merged;
}

const Int8Method& preferred(const Int8Method& a, const Int8Method& b, const Settings& settings) {
  const auto rank = [&](const Int8Method& method) {
    const Int8Microkernel& row = *method.microkernel;
    const bool has_more_weights = row.factors == Factors::Shorts || row.packing == Packing::Bounded;
    return std::tuple(settings.spares_memory() && has_more_weights, method.work);
  };
  return a.microkernel == nullptr || rank(b) < rank(a) ? b : a;
}

}  // namespace

std::vector<ConvLayer> as_quantized_layers(const Node* node) {
  if (node == nullptr || !maps_quantized_data(*node)) return {};
  const std::optional<ConvLayer> plain = as_layer_of_any_type(*node);
  if (!plain) return {};
  std::vector<ConvLayer> layers = with_and_without_pad(*plain);
  if (!pads_with_zero_point(layers.back())) layers.pop_back();
  return layers;
}

std::string_view int8_obstacle(const ConvLayer& layer) {
  constexpr std::int64_t kMostPhases = 1024;  // Each has tables of its own.
  if (layer.node->input(1).dtype() != DType::Int8) return "its weights are not int8";
  if (layer.is_transposed && layer.rows.window.stride * layer.columns.window.stride > kMostPhases) {
    return "its stride is too large";
  }
  return layer.obstacle();
}

bool multiplies_bytes(const ConvLayer& layer) {
  return layer.input().dtype() == DType::Int8 &&
         std::ranges::all_of(layer.node->input(1).quantization().zero_points,
                             [](std::int32_t zero) { return zero == 0; });
}

std::span<const std::int8_t> int8_filter_of(const ConvLayer& layer, std::int64_t channel) {
  const Tensor& weights = *layer.node->input(1).constant();
  return weights.values<std::int8_t>().subspan(channel * layer.depth(), layer.depth());
}

std::vector<std::int64_t> integer_biases(const Node& layer) {
  const Value* bias = layer.optional_input(2);
  return bias != nullptr ? bias->constant()->to_integers()
                         : std::vector<std::int64_t>(layer.output().shape().back());
}

double slowdown_by_loads(std::int64_t output_channels, int lanes) {
  return output_channels <= lanes ? 1.5 : 1;
}

Int8Method choose_method(const Request& request, const ConvLayer& layer,
                         std::span<const Sweep> sweeps, Joining joining) {
  const Routines& routines = request.routines();
  const bool fits_bytes = multiplies_bytes(layer);
  const std::int64_t most = joining == Joining::Allowed ? most_joined(request, layer) : 1;
  const std::int64_t merged = groups_to_merge(layer, routines.lanes);
  Int8Method best;
  for (const Int8Microkernel& microkernel : routines.int8_microkernels) {
    if (!has_all(routines.features, microkernel.needs) || !suits_windows(microkernel, layer) ||
        (!fits_bytes && microkernel.factors != Factors::Shorts)) {
      continue;
    }
    for (std::int64_t joined = 1; joined <= most; ++joined) {
      if (joined > 1 && sweeps.front().columns.windows % joined != 0) continue;
      Int8Method method = {&microkernel, joined, merged};
      for (const Sweep& sweep : sweeps)
        method.work += work_of(layer, sweep, method, routines.lanes);
      best = preferred(best, method, request.settings());
    }
  }
  return best;
}

}  // namespace strop::cpu::native
