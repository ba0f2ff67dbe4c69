#include <algorithm>
#include <cmath>

#include "passes/match.h"
#include "passes/passes.h"
#include "support/mapped_pages.h"

namespace strop::passes {
namespace {

// What has become of one output channel of a layer: `scale * sum_of_products + bias`.
struct ChannelMap {
  double scale = 1;
  double bias = 0;

  void apply(Binary::Kind kind, double constant, bool constant_is_first) {
    if (kind == Binary::Kind::Mul || kind == Binary::Kind::Div) {
      const double factor = kind == Binary::Kind::Mul ? constant : 1 / constant;
      *this = {scale * factor, bias * factor};
    } else if (kind == Binary::Kind::Add) {
      bias += constant;
    } else {
      *this = constant_is_first ? ChannelMap{-scale, constant - bias}
                                : ChannelMap{scale, bias - constant};
    }
  }

  bool scales() const { return scale != 1; }
  bool is_finite() const {
    return std::isfinite(static_cast<float>(scale)) && std::isfinite(static_cast<float>(bias));
  }
};

using ChannelMaps = std::vector<ChannelMap>;

bool can_take_scale_and_shift(const Node& layer) {
  const Value* bias = layer.optional_input(2);
  return has_weights(layer) && activation_of(layer.op())->is_none() &&
         std::ranges::all_of(layer.input_types(), &TensorType::is_float32) &&
         (bias == nullptr || bias->constant() != nullptr);
}

ChannelMaps initial_maps(const Node& layer) {
  ChannelMaps maps(layer.output().shape().back());
  if (const Value* bias = layer.optional_input(2)) {
    for (size_t i = 0; i < maps.size(); ++i) maps[i].bias = bias->constant()->values<float>()[i];
  }
  return maps;
}

// `maps` after the only user of `value`, if that is per-channel arithmetic with a constant.
std::optional<ChannelMaps> after_next_step(ChannelMaps maps, const Value& value) {
  const Node* step = consumed_by<Binary>(value);
  if (step == nullptr || !activation_of(step->op())) return std::nullopt;
  const Value& operand = other_input(*step, value);
  if (operand.constant() == nullptr || !varies_along_last_axis_only(operand) ||
      step->output().shape() != value.shape()) {
    return std::nullopt;
  }
  const Binary::Kind kind = step->as<Binary>().kind;
  const bool constant_is_first = &step->input(0) == &operand;
  if (kind == Binary::Kind::Div && constant_is_first) return std::nullopt;

  const std::span<const float> constants = operand.constant()->values<float>();
  for (size_t i = 0; i < maps.size(); ++i) {
    maps[i].apply(kind, constants[i % constants.size()], constant_is_first);
  }
  if (!std::ranges::all_of(maps, &ChannelMap::is_finite)) return std::nullopt;
  return maps;
}

// Axis 0 of every layer's weights is the output channel.
Tensor scaled_weights(const Tensor& weights, const ChannelMaps& maps) {
  std::vector<float> scales;
  for (const ChannelMap& map : maps) scales.push_back(static_cast<float>(map.scale));
  return Tensor::deferred(weights.type(), [=](std::int64_t first, std::span<std::byte> filters) {
    const size_t filter_bytes = weights.type().bytes() / scales.size();
    weights.copy_bytes(first * filter_bytes, filters);
    size_t channel = first;
    for (; !filters.empty(); filters = filters.subspan(filter_bytes)) {
      const float scale = scales[channel++];
      const std::span filter(reinterpret_cast<float*>(filters.data()),
                             filter_bytes / sizeof(float));
      for (float& weight : filter) weight *= scale;
    }
    if (channel == scales.size() && weights.is_view()) release_mapped_pages(weights.bytes());
  });
}

void set_bias(Graph& graph, Node& layer, const ChannelMaps& maps) {
  std::vector<float> bias;
  for (const ChannelMap& map : maps) bias.push_back(static_cast<float>(map.bias));
  layer.set_input(2, graph.add_constant(Tensor::of({std::ssize(bias)}, bias)));
}

void absorb_following_steps(Graph& graph, Node& layer) {
  const bool has_constant_weights = layer.input(1).constant() != nullptr;
  ChannelMaps maps = initial_maps(layer);
  Node* last = &layer;
  while (activation_of(last->op())->is_none()) {
    std::optional<ChannelMaps> next = after_next_step(maps, last->output());
    if (!next || (!has_constant_weights && std::ranges::any_of(*next, &ChannelMap::scales))) break;
    maps = std::move(*next);
    last = last->output().sole_consumer();
    layer.add_sources(*last);
  }
  if (last == &layer) return;

  set_bias(graph, layer, maps);
  layer.set_op(with_activation(layer.op(), *activation_of(last->op())));
  graph.replace_uses(last->output(), layer.output());
  if (std::ranges::any_of(maps, &ChannelMap::scales)) {
    layer.set_input(1, graph.add_constant(scaled_weights(*layer.input(1).constant(), maps)));
  }
}

}  // namespace

void fold_scale_and_shift(Graph& graph) {
  graph.remove_dead_nodes();  // They would count as further users of a layer.
  std::vector<Node*> layers = graph.nodes();
  std::erase_if(layers, [](const Node* node) { return !can_take_scale_and_shift(*node); });
  for (Node* layer : layers) absorb_following_steps(graph, *layer);
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
