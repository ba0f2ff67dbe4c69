#pragma once

#include "ir/graph.h"

namespace strop::quantize {

/// Replaces what has no integer form by float operators that do, where that changes nothing.
void make_quantizable(Graph& graph);

}  // namespace strop::quantize
