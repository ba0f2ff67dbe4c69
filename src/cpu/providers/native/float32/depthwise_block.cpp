#include "cpu/providers/native/float32/depthwise_block.h"

#include "ir/ops/conv.h"

namespace strop::cpu::native {
namespace {

using MaybeLayers = std::vector<std::optional<FinishedLayer>>;

std::optional<ConvLayer> as_dense_conv(const Node* node, GemmMethod method) {
  std::optional<ConvLayer> layer = as_layer(node, method);
  const bool fits = layer && node->is<Conv>() && layer->groups == 1 && layer->obstacle().empty();
  return fits ? layer : std::nullopt;
}

// Nothing, and the convolution that feeds only `filter`, directly or through a function.
MaybeLayers expansions_for(const ConvLayer& filter) {
  MaybeLayers options = {std::nullopt};
  const Value& input = filter.input();
  const Node* producer = input.producer();
  if (producer == nullptr || input.sole_consumer() == nullptr) return options;
  if (producer->is<Unary>()) producer = producer->input(0).producer();

  if (const std::optional<ConvLayer> layer = as_dense_conv(producer, filter.method)) {
    for (const Epilogue& epilogue : epilogues_of(*producer, layer->bounds)) {
      if (&epilogue.result() == &input) options.push_back(FinishedLayer{*layer, epilogue});
    }
  }
  return options;
}

MaybeLayers projections_of(const Value& filtered, GemmMethod method) {
  MaybeLayers options = {std::nullopt};
  const std::optional<ConvLayer> layer = as_dense_conv(filtered.sole_consumer(), method);
  if (!layer || !layer->is_pointwise()) return options;
  for (const Epilogue& epilogue : epilogues_of(*layer->node, layer->bounds)) {
    options.push_back(FinishedLayer{*layer, epilogue});
  }
  return options;
}

}  // namespace

Nodes DepthwiseBlock::nodes() const {
  Nodes all =
      expand ? concatenate(expand->epilogue.nodes, filter.epilogue.nodes) : filter.epilogue.nodes;
  return project ? concatenate(std::move(all), project->epilogue.nodes) : all;
}

std::vector<DepthwiseBlock> blocks_around(const ConvLayer& filter) {
  std::vector<DepthwiseBlock> blocks;
  for (const auto& expand : expansions_for(filter)) {
    for (const Epilogue& epilogue : epilogues_of(*filter.node, filter.bounds)) {
      if (epilogue.addend != nullptr) break;
      for (const auto& project : projections_of(epilogue.result(), filter.method)) {
        blocks.push_back({expand, {filter, epilogue}, project});
      }
    }
  }
  return blocks;
}

}  // namespace strop::cpu::native
