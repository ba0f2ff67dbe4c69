#include "cpu/providers/native/int8/block.h"

#include <algorithm>

#include "ir/ops/conv.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

using MaybeBlockLayers = std::vector<std::optional<BlockLayer>>;

BlockLayer as_block_layer(const Request& request, const ConvLayer& layer, Joining joining) {
  const Sweep sweep = sweep_of(layer);
  return {layer, sweep, choose_method(request, layer, {&sweep, 1}, joining)};
}

// Nothing, and each form of `node` if it is a dense convolution.
MaybeBlockLayers dense_layers_of(const Request& request, const Node* node, Joining joining) {
  MaybeBlockLayers options = {std::nullopt};
  for (const ConvLayer& layer : as_quantized_layers(node)) {
    if (node->is<Conv>() && !layer.is_depthwise() && int8_obstacle(layer).empty()) {
      options.emplace_back(as_block_layer(request, layer, joining));
    }
  }
  return options;
}

// The layer before can deal its columns out to planes, which a copy does not.
std::int64_t planes_of(const BlockLayer& filter) {
  return filter.method.joined > 1 ? filter.sweep.columns.stride : 1;
}

std::int64_t patch_row_bytes(const Int8Block& block) {
  return block.patch().row_step * element_bytes(block.filter.method.microkernel->factors);
}

bool stays_in_cache(const Int8Block& block) {
  constexpr std::int64_t kCacheBytes = 256 << 10;
  return block.filter.sweep.rows.reach * patch_row_bytes(block) <= kCacheBytes;
}

}  // namespace

Nodes Int8Block::nodes() const {
  Nodes all;
  for (const BlockLayer* part :
       {expand ? &*expand : nullptr, &filter, project ? &*project : nullptr}) {
    if (part != nullptr) all = concatenate(std::move(all), part->layer.leading({part->layer.node}));
  }
  return concatenate(std::move(all), maps.nodes());
}

PixelLayout Int8Block::patch() const {
  const SweepAxis& columns = filter.sweep.columns;
  const std::int64_t planes = planes_of(filter);
  const std::int64_t width =
      std::max(columns.span(columns.windows), columns.inputs - columns.start);
  const std::int64_t channels = filter.sweep.input_channels;
  return {channels, round_up(width, planes) * channels, planes};
}

// Each band reads all the weights, and the depthwise micro-kernels gain from long columns.
std::int64_t Int8Block::band_rows(int threads) const {
  constexpr std::int64_t kBandBytes = 96 << 10;
  constexpr std::int64_t kFewestRows = 4;
  constexpr std::int64_t kFewestPixels = 64;
  const Sweep& sweep = filter.sweep;
  const std::int64_t wanted =
      std::max({kBandBytes / (patch_row_bytes(*this) * sweep.rows.stride), kFewestRows,
                ceil_div(kFewestPixels, sweep.columns.windows)});
  return even_part(std::min(shares(threads).back().size(), sweep.rows.windows), wanted);
}

std::vector<Range> Int8Block::shares(int threads) const {
  const Range rows = {0, filter.sweep.batch * filter.sweep.rows.windows};
  const std::int64_t count = std::min<std::int64_t>(threads, rows.size());
  std::vector<Range> all;
  for (std::int64_t share = 0; share < count; ++share) all.push_back(rows.part(share, count));
  return all;
}

// Neighbouring threads both compute the rows that their windows share.
double Int8Block::work(int threads) const {
  const SweepAxis& rows = filter.sweep.rows;
  const std::int64_t own = shares(threads).back().size();
  const double load =
      static_cast<double>(own * threads) / static_cast<double>(filter.sweep.batch * rows.windows);
  const double overlap = threads == 1 ? 1
                                      : static_cast<double>(rows.span(own) + rows.stride * own) /
                                            static_cast<double>(2 * rows.stride * own);
  return load * (filter.method.work + maps.work() + (project ? project->method.work : 0) +
                 (expand ? expand->method.work * overlap : 0));
}

std::vector<Int8Block> int8_blocks_around(const Request& request, const ConvLayer& filter) {
  const Value& input = filter.input();
  const bool is_strided = filter.columns.window.stride > 1;
  const BlockLayer written = as_block_layer(request, filter, Joining::Allowed);
  const BlockLayer copied = is_strided ? as_block_layer(request, filter, Joining::Never) : written;
  const bool can_expand = input.sole_consumer() != nullptr;
  const MaybeBlockLayers expansions =
      dense_layers_of(request, can_expand ? input.producer() : nullptr,
                      planes_of(written) > 1 ? Joining::Never : Joining::Allowed);

  std::vector<Int8Block> blocks;
  for (const auto& project :
       dense_layers_of(request, filter.node->output().sole_consumer(), Joining::Allowed)) {
    if (project && !project->layer.is_pointwise()) continue;
    for (const auto& expand : expansions) {
      const Int8Block block = {expand, expand ? written : copied, project};
      if ((expand || project) && stays_in_cache(block)) blocks.push_back(block);
    }
  }
  return blocks;
}

}  // namespace strop::cpu::native
