#pragma once

#include "ir/graph.h"

namespace strop {

/// Fails unless every value is defined before its use, every node's outputs agree with its shape
/// rule, and every state keeps its type.
void verify(const Graph& graph);

}  // namespace strop
