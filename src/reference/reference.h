#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "ir/graph.h"

namespace strop::reference {

/// Computes one node from the elements of all its inputs, constants included. It allocates nothing
/// and does not refer to the node. Outputs must not overlap inputs. It may own scratch memory, so
/// call it from one thread at a time.
using Kernel =
    std::function<void(std::span<const void* const> inputs, std::span<void* const> outputs)>;

/// Why the reference cannot do `node`, or nothing if it can.
std::optional<std::string> why_unsupported(const Node& node);

/// Fails if `node` is unsupported.
Kernel prepare(const Node& node);

Tensors evaluate(const Node& node, const Tensors& inputs);

/// Sees each node's inputs and outputs as the graph runs. The run goes on with the outputs that it
/// leaves.
using Observer = std::function<void(const Node&, const Tensors& inputs, Tensors& outputs)>;

/// Runs a graph, which must outlive it, and carries its state from call to call.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph);

  Tensors run(const Tensors& inputs, const Observer& observer = {});
  void reset();

  /// What the next call starts from, in the graph's order.
  Tensors& states() { return states_; }

 private:
  const Graph& graph_;
  std::vector<Node*> nodes_;
  std::vector<Kernel> kernels_;           ///< For each node, if it is kept from call to call.
  std::vector<const Node*> last_reader_;  ///< By value id.
  Tensors states_;
};

/// One call, from the initial state.
inline Tensors run(const Graph& graph, const Tensors& inputs) {
  return Interpreter(graph).run(inputs);
}

/// Real numbers as `type` stores them, by the rule of the `Quantize` operator.
Tensor quantize(std::span<const float> reals, const TensorType& type);

}  // namespace strop::reference
