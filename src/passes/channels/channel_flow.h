#pragma once

// How channels, the positions along the last axis, pass through the nodes of an int8 graph.

#include <span>
#include <vector>

#include "ir/node.h"

namespace strop::passes {

enum class ChannelFlow {
  Mixed,     ///< An ungrouped layer with constant weights, which say what depends on what.
  Separate,  ///< Each output channel depends on the same channel of the inputs alone.
  Unknown,
};

ChannelFlow channel_flow(const Node& node);

/// A flag for each channel.
using ChannelSet = std::vector<bool>;

std::int64_t channel_count(const Value& value);

/// The weights of one output channel of a layer whose flow is known. For a mixing layer, weight i
/// belongs to input channel `i % channel_count(input)`.
std::span<const std::int8_t> filter_of(const Node& layer, std::int64_t channel);

/// Whether this is a depthwise layer that ignores its input in `channel`.
bool has_zero_depthwise_filter(const Node& node, std::int64_t channel);

}  // namespace strop::passes
