#pragma once

#include <xnnpack.h>

#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/providers/provider.h"

namespace strop::cpu::xnnpack {

using ValueId = std::uint32_t;

/// Thrown for a node that XNNPACK cannot run.
struct Unfit {
  std::string reason;
};

/// Throws `Unfit` unless `condition` holds.
void need(bool condition, std::string_view reason);

/// Throws `Unfit` unless `status` is a success.
void check(xnn_status status);

/// An XNNPACK subgraph under construction. Every value of the graph is external to it, so that the
/// plan's arena holds them all; XNNPACK itself places only the temporaries inside a node.
class Subgraph {
 public:
  /// A value of the graph, under one of the shapes in which the subgraph sees it.
  struct External {
    ValueId id;
    const Value* value;
  };

  /// Defines `nodes`, in order. Throws `Unfit`.
  explicit Subgraph(const Nodes& nodes) : Subgraph(nodes, false) {}

  /// Only throws as the constructor would, and does not read the weights.
  static void try_defining(const Node& node) { const Subgraph trial({&node}, true); }

  xnn_subgraph_t get() const { return subgraph_.get(); }
  std::span<const External> externals() const { return externals_; }
  const std::unordered_map<ValueId, const Node*>& writers() const { return writers_; }

  // For the definitions of operators. A shape, where given, has the value's element count.

  ValueId input(const Value& value) { return input(value, value.shape()); }
  ValueId input(const Value& value, const Shape& shape);
  ValueId output(const Value& value) { return output(value, value.shape()); }
  ValueId output(const Value& value, const Shape& shape);
  ValueId temporary(const Shape& shape);
  ValueId scalar(float value);

  /// Weights that XNNPACK packs, or a bias. Unlike other constants, they need no padded copy.
  ValueId weights(const Tensor& tensor);

 private:
  Subgraph(const Nodes& nodes, bool is_trial);

  ValueId external(const Value& value, const Shape& shape, std::uint32_t flags);
  ValueId constant(const Tensor& tensor);
  ValueId define(const TensorType& type, const void* data, ValueId external_id,
                 std::uint32_t flags);

  std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> subgraph_;
  std::list<Tensor> constants_;
  std::vector<External> externals_;
  std::unordered_map<ValueId, const Node*> writers_;
  const Node* current_ = nullptr;
  bool is_trial_;
};

/// Sizes or axes as XNNPACK takes them.
template <typename T>
std::vector<size_t> to_sizes(const std::vector<T>& numbers) {
  return {numbers.begin(), numbers.end()};
}

}  // namespace strop::cpu::xnnpack
