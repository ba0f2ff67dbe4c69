#pragma once

#include <set>
#include <string>

#include "cortex_m/core.h"
#include "ir/graph.h"
#include "testing/random.h"

namespace strop::cortex_m {

/// Builds one firmware with every kernel that the makers whose names start with `prefix` offer for
/// the nodes of `graph`, whose inputs are all constants or the graph's own. Each kernel runs under
/// QEMU in every way that it allows: whole, over its input, and row by row. Expects the reference's
/// results, and no other byte changed. Returns the names of the makers that offered something.
std::set<std::string> check_kernels(const Graph& graph, const Core& core, std::string_view prefix,
                                    test::Random& random);

}  // namespace strop::cortex_m
