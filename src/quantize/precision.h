#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "ir/unroll.h"
#include "quantize/calibration.h"
#include "quantize/roles.h"

namespace strop::quantize {

using NodeSet = std::unordered_set<const Node*>;

/// Which nodes and states become int8 or int16. The others stay as they are, and count as float32.
class Precisions {
 public:
  /// The nodes in `refused` stay float whatever else holds.
  Precisions(const Graph& graph, std::span<const UnrolledLayer> recurrent_layers,
             const Calibration& calibration, const NodeSet& refused);

  DType of(const Node& node) const;

  /// What the value is first held in. Readers of another precision convert it.
  DType of(const Value& value) const;

  /// As `role_of`, which looks at every input of the node each time.
  Role role(const Node& node) const { return roles_.at(&node); }

  bool is_integer(const Node& node) const { return of(node) != DType::Float32; }

 private:
  void choose_integer_nodes(const Graph& graph, const NodeSet& must_float);
  void widen_recurrent_layers(const Graph& graph, std::span<const UnrolledLayer> layers);
  void choose_states(const Graph& graph);

  std::unordered_map<const Node*, Role> roles_;
  std::unordered_map<const Node*, DType> nodes_;
  std::unordered_map<const Value*, DType> states_;
};

}  // namespace strop::quantize
