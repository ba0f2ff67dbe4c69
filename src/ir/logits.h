#pragma once

#include <vector>

#include "ir/graph.h"

namespace strop {

/// The node that gives `value` its numbers, before any change of shape or type. Null for an input.
const Node* last_computation(const Value& value);

/// The input of each softmax that ends the graph, in the order of the outputs. A saturated softmax
/// hides errors, so checks look at these too. Changes of shape or type may follow the softmax.
std::vector<Value*> final_logits(const Graph& graph);

}  // namespace strop
