#pragma once

#include <optional>
#include <vector>

#include "cpu/providers/cost.h"
#include "ir/ops/unary.h"

namespace strop::cpu::native {

/// What happens to a layer's sums on their way out:
/// `function(sum_bounds(bounds(sums) + addend))`.
struct Epilogue {
  Nodes nodes;  ///< The layer, and the nodes behind it that this stands for.
  Activation bounds;
  const Value* addend = nullptr;
  Activation sum_bounds;
  std::optional<Unary> function;

  const Value& result() const { return nodes.back()->output(); }

  /// What it adds to the layer's cost, in multiply-adds.
  double work() const;
};

/// Each way to finish a float layer: by itself first, then with more and more of what follows.
std::vector<Epilogue> epilogues_of(const Node& layer, const Activation& bounds);

/// The cost of an offer for `nodes`, whose layer takes `work` besides reading and writing them.
double cost_with_epilogue(const Work& work, const Epilogue& epilogue, const Nodes& nodes);

/// The cost of a function on one element, in multiply-adds.
double function_work(const Unary& function);

}  // namespace strop::cpu::native
