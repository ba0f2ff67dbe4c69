#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"

namespace strop {

/// Adds nodes that share an origin, for readers, passes and tests.
class Builder {
 public:
  /// Appends to the graph.
  explicit Builder(Graph& graph, Origin origin = {}) : graph_(graph), origin_(std::move(origin)) {}

  /// Inserts just before `node`, under its origin: for building its replacement.
  Builder(Graph& graph, Node& node) : graph_(graph), origin_(node.origin()), position_(&node) {}

  Graph& graph() const { return graph_; }

  Node& add_node(Op op, const std::vector<Value*>& inputs) const;

  /// The first result of `op`. It is quantized like the first input unless told otherwise.
  Value& add(Op op, const std::vector<Value*>& inputs) const;
  Value& add(Op op, const std::vector<Value*>& inputs,
             std::optional<Quantization> quantization) const;

  Value& constant(Tensor tensor) const { return graph_.add_constant(std::move(tensor)); }
  Value& scalar(float value) const { return constant(Tensor::scalar(value)); }

  /// These return their input where there is nothing to do.
  Value& reshape(Value& input, Shape shape) const;
  Value& transpose(Value& input, Axes permutation) const;
  Value& slice(Value& input, int axis, std::int64_t start, std::int64_t size,
               std::int64_t step = 1) const;
  Value& concat(const std::vector<Value*>& inputs, int axis) const;

 private:
  Graph& graph_;
  Origin origin_;
  Node* position_ = nullptr;
};

}  // namespace strop
