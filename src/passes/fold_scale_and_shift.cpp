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
Tensor scaled_weights(Tensor weights, const ChannelMaps& maps) {
  const std::span<const std::byte> original = weights.bytes();
  const std::span<float> elements = weights.mutable_values<float>();
  release_mapped_pages(original);
  for (size_t channel = 0; channel < maps.size(); ++channel) {
    const size_t filter_size = elements.size() / maps.size();
    const auto scale = static_cast<float>(maps[channel].scale);
    for (float& weight : elements.subspan(channel * filter_size, filter_size)) weight *= scale;
  }
  return weights;
}

// Weights that were taken from their layer, and will go back scaled.
struct Scaling {
  Node* layer;
  Tensor weights;
  ChannelMaps maps;
};

void set_bias(Graph& graph, Node& layer, const ChannelMaps& maps) {
  std::vector<float> bias;
  for (const ChannelMap& map : maps) bias.push_back(static_cast<float>(map.bias));
  layer.set_input(2, graph.add_constant(Tensor::of({std::ssize(bias)}, bias)));
}

std::optional<Scaling> absorb_following_steps(Graph& graph, Node& layer) {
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
  if (last == &layer) return std::nullopt;

  set_bias(graph, layer, maps);
  layer.set_op(with_activation(layer.op(), *activation_of(last->op())));
  graph.replace_uses(last->output(), layer.output());
  if (std::ranges::none_of(maps, &ChannelMap::scales)) return std::nullopt;
  return Scaling{&layer, *layer.input(1).constant(), std::move(maps)};
}

}  // namespace

void fold_scale_and_shift(Graph& graph) {
  graph.remove_dead_nodes();  // So that the later removal takes no layer.
  std::vector<Node*> layers = graph.nodes();
  std::erase_if(layers, [](const Node* node) { return !can_take_scale_and_shift(*node); });

  std::vector<Scaling> scalings;
  for (Node* layer : layers) {
    if (auto scaling = absorb_following_steps(graph, *layer))
      scalings.push_back(*std::move(scaling));
  }
  // With the bias standing in for them, the graph lets go of the weights. Those that an earlier
  // pass made then have one owner, and are scaled where they lie.
  for (const Scaling& scaling : scalings) scaling.layer->set_input(1, scaling.layer->input(2));
  graph.remove_dead_nodes();
  for (auto& [layer, weights, maps] : scalings) {
    layer->set_input(1, graph.add_constant(scaled_weights(std::move(weights), maps)));
  }
}

}  // namespace strop::passes
