#include "passes/quantized_parameters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/graph.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "passes/transposed.h"
#include "reference/reference.h"

namespace strop::passes {
namespace {

// The tensor may have any element type.
Tensor moved_like(const Node& move, const Tensor& tensor) {
  if (moves_no_element(move)) return tensor.reshaped(move.output().shape());
  if (move.is<Transpose>()) return transposed(tensor, move.as<Transpose>().permutation);
  Graph scratch;
  const Node& twin = scratch.add_node(move.op(), std::array{&scratch.add_constant(tensor)}, {});
  return reference::evaluate(twin, {tensor}).front();
}

// Where `axis` of the input ends up, if it stays one whole axis.
std::optional<int> axis_after(const Node& move, int axis) {
  if (const auto* transpose = move.get_if<Transpose>()) {
    return inverse_permutation(transpose->permutation)[axis];
  }
  if (!move.is<Reshape>()) return std::nullopt;
  const Shape& before = move.input(0).shape();
  const Shape& after = move.output().shape();
  const Shape strides = strides_of(after);
  for (int i = 0; i < std::ssize(after); ++i) {
    if (after[i] == before[axis] && strides[i] == strides_of(before)[axis]) return i;
  }
  return std::nullopt;
}

// A value that is a dequantized constant, rearranged.
struct StoredParameter {
  const Tensor* constant;
  std::vector<const Node*> moves;  // Last first.

  // Rearranges a tensor of the constant's shape in the same way.
  Tensor moved(Tensor tensor) const {
    for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
      tensor = moved_like(**move, tensor);
    }
    return tensor;
  }

  Tensor reals() const { return moved(Tensor::of(constant->shape(), constant->to_floats())); }

  // The constant has 8 bits. An unsigned one is shifted as in `int8_quantization`.
  Tensor signed_steps() const {
    Tensor steps = moved(constant->with_type({DType::Int8, constant->shape()}));
    if (constant->dtype() == DType::UInt8) {
      for (std::byte& step : steps.mutable_bytes()) step ^= std::byte{0x80};
    }
    return steps;
  }

  bool has_scales_along_first_axis() const {
    std::optional<int> axis = constant->type().quantization->axis;
    for (auto move = moves.rbegin(); axis && move != moves.rend(); ++move) {
      axis = axis_after(**move, *axis);
    }
    return axis == 0;
  }

  // For each element, which of the constant's scales it has. Unlike a per-channel axis, this
  // survives any rearrangement, such as that of a grouped transposed convolution's weights.
  Tensor scale_indices() const {
    const Quantization& quantization = *constant->type().quantization;
    const Shape& shape = constant->shape();
    const size_t run = quantization.is_per_channel() ? strides_of(shape)[quantization.axis] : 1;
    std::vector<float> indices(constant->type().elements());
    for (size_t i = 0; i < indices.size(); ++i) {
      const size_t index = i / run % quantization.scales.size();
      indices[i] = static_cast<float>(index);
    }
    return moved(Tensor::of(shape, indices));
  }
};

std::optional<StoredParameter> find_stored(const Value& value) {
  std::vector<const Node*> moves;
  const Node* node = value.producer();
  while (node != nullptr && (only_rearranges(*node) || node->is<Slice>())) {
    moves.push_back(node);
    node = node->input(0).producer();
  }
  if (node == nullptr || !node->is<Dequantize>() || node->input(0).constant() == nullptr) return {};
  return StoredParameter{node->input(0).constant(), moves};
}

// With one scale for each output channel, or one for all. Nothing if a channel has several.
std::optional<Quantization> filter_quantization(const StoredParameter& weights) {
  std::optional<Quantization> source = int8_quantization(weights.constant->type());
  if (!source || !source->is_per_channel()) return source;
  if (weights.has_scales_along_first_axis())
    return Quantization{source->scales, source->zero_points};

  const Tensor indices = weights.scale_indices();
  const size_t filter_size = strides_of(indices.shape()).front();
  Quantization quantization;
  for (auto rest = indices.values<float>(); !rest.empty(); rest = rest.subspan(filter_size)) {
    const std::span<const float> filter = rest.first(filter_size);
    if (std::ranges::count(filter, filter.front()) != std::ssize(filter)) return std::nullopt;
    const auto index = static_cast<std::int64_t>(filter.front());
    quantization.scales.push_back(source->scale(index));
    quantization.zero_points.push_back(source->zero_point(index));
  }
  return quantization;
}

// Quantizes with channels along axis 0. Nothing if an element is out of range.
std::optional<Tensor> in_steps(const Tensor& reals, const Quantization& quantization) {
  const std::span<const float> elements = reals.values<float>();
  const std::int64_t per_channel = strides_of(reals.shape()).front();
  const IntegerRange range = range_of(DType::Int32);
  std::vector<std::int32_t> steps(elements.size());
  for (std::int64_t i = 0; i < std::ssize(steps); ++i) {
    const std::int64_t channel = i / per_channel;
    const double step = std::round(double{elements[i]} / quantization.scale(channel)) +
                        quantization.zero_point(channel);
    const bool fits =
        step >= static_cast<double>(range.min) && step <= static_cast<double>(range.max);
    if (!fits) return std::nullopt;
    steps[i] = static_cast<std::int32_t>(step);
  }
  return Tensor::of(reals.shape(), steps, quantization);
}

// Kernels add the bias straight to the sum of products, so it must have that sum's scale.
std::optional<Tensor> quantized_bias(const Value& bias, Quantization quantization,
                                     float input_scale) {
  std::ranges::fill(quantization.zero_points, 0);
  for (float& scale : quantization.scales) {
    scale *= input_scale;
    if (!std::isnormal(scale)) return std::nullopt;
  }
  if (bias.constant() != nullptr) return in_steps(*bias.constant(), quantization);
  const std::optional<StoredParameter> stored = find_stored(bias);
  return stored ? in_steps(stored->reals(), quantization) : std::nullopt;
}

}  // namespace

std::optional<Quantization> int8_quantization(const TensorType& type) {
  constexpr std::int32_t kUnsignedOffset = 128;
  if (bits_of(type.dtype) != 8 || !type.is_quantized()) return std::nullopt;
  Quantization quantization = *type.quantization;
  if (type.dtype == DType::UInt8) {
    for (std::int32_t& zero_point : quantization.zero_points) zero_point -= kUnsignedOffset;
  }
  return quantization;
}

Tensors quantized_parameters(const Node& layer, float input_scale) {
  if (!std::ranges::all_of(layer.input_types(), &TensorType::is_float32) ||
      layer.input(1).type().elements() == 0) {
    return {};
  }
  const std::optional<StoredParameter> stored = find_stored(layer.input(1));
  const auto quantization = stored ? filter_quantization(*stored) : std::nullopt;
  if (!quantization) return {};
  const Tensor weights =
      stored->signed_steps().with_type({DType::Int8, layer.input(1).shape(), quantization});
  if (layer.inputs().size() == 2) return {weights};

  const std::optional<Tensor> bias = quantized_bias(layer.input(2), *quantization, input_scale);
  return bias ? Tensors{weights, *bias} : Tensors{};
}

}  // namespace strop::passes
