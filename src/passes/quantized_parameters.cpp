#include "passes/quantized_parameters.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "reference/reference.h"

namespace strop::passes {
namespace {

// A constant's real numbers, each with the scale that it was stored at. Unlike a per-channel axis,
// these survive any rearrangement, such as that of a grouped transposed convolution's weights.
struct ScaledElements {
  Tensor reals;
  Tensor scales;
};

ScaledElements unpack(const Tensor& quantized) {
  const Quantization& quantization = *quantized.type().quantization;
  const Shape& shape = quantized.shape();
  const size_t run = quantization.is_per_channel() ? strides_of(shape)[quantization.axis] : 1;
  std::vector<float> scales(quantized.type().elements());
  for (size_t i = 0; i < scales.size(); ++i) {
    scales[i] = quantization.scales[i / run % quantization.scales.size()];
  }
  return {Tensor::of(shape, quantized.to_floats()), Tensor::of(shape, scales)};
}

std::optional<ScaledElements> dequantized_constant(const Value& value) {
  std::vector<const Node*> moves;
  const Node* node = value.producer();
  while (node != nullptr && (only_rearranges(*node) || node->is<Slice>())) {
    moves.push_back(node);
    node = node->input(0).producer();
  }
  if (node == nullptr || !node->is<Dequantize>() || node->input(0).constant() == nullptr) return {};

  ScaledElements elements = unpack(*node->input(0).constant());
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    elements = {reference::evaluate(**move, {elements.reals}).front(),
                reference::evaluate(**move, {elements.scales}).front()};
  }
  return elements;
}

// `reals` in steps of their channel's scale, with channels along axis 0, if all of them fit.
template <typename T>
std::optional<Tensor> in_steps(const Tensor& reals, const std::vector<float>& scales) {
  const std::span<const float> elements = reals.values<float>();
  const size_t per_scale = elements.size() / scales.size();
  std::vector<T> steps(elements.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const double step = std::round(static_cast<double>(elements[i]) / scales[i / per_scale]);
    const bool fits =
        step >= std::numeric_limits<T>::min() && step <= std::numeric_limits<T>::max();
    if (!fits) return std::nullopt;
    steps[i] = static_cast<T>(step);
  }
  return Tensor::of(reals.shape(), steps, Quantization{scales, std::vector(scales.size(), 0)});
}

// One for each output channel, or one for all. Empty if a channel has several.
std::vector<float> channel_scales(const Tensor& element_scales) {
  const auto is_uniform = [](std::span<const float> scales) {
    return std::ranges::count(scales, scales.front()) == std::ssize(scales);
  };
  const std::span<const float> all = element_scales.values<float>();
  if (all.empty()) return {};
  if (is_uniform(all)) return {all.front()};

  std::vector<float> scales;
  const size_t filter_size = all.size() / element_scales.shape().front();
  for (auto rest = all; !rest.empty(); rest = rest.subspan(filter_size)) {
    if (!is_uniform(rest.first(filter_size))) return {};
    scales.push_back(rest.front());
  }
  return scales;
}

// Kernels add the bias straight to the sum of products, so it must have that sum's scale.
std::optional<Tensor> quantized_bias(const Value& bias, std::vector<float> scales,
                                     float input_scale) {
  for (float& scale : scales) {
    scale *= input_scale;
    if (!std::isnormal(scale)) return std::nullopt;
  }
  if (bias.constant() != nullptr) return in_steps<std::int32_t>(*bias.constant(), scales);
  const std::optional<ScaledElements> stored = dequantized_constant(bias);
  return stored ? in_steps<std::int32_t>(stored->reals, scales) : std::nullopt;
}

}  // namespace

Tensors quantized_parameters(const Node& layer, float input_scale) {
  const std::optional<ScaledElements> stored = dequantized_constant(layer.input(1));
  const std::vector<float> scales = stored ? channel_scales(stored->scales) : std::vector<float>{};
  if (scales.empty()) return {};
  const std::optional<Tensor> weights = in_steps<std::int8_t>(stored->reals, scales);
  if (!weights) return {};
  if (layer.inputs().size() == 2) return {*weights};

  const std::optional<Tensor> bias = quantized_bias(layer.input(2), scales, input_scale);
  return bias ? Tensors{*weights, *bias} : Tensors{};
}

}  // namespace strop::passes
