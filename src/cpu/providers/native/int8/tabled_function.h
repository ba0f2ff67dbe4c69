#pragma once

// Series of nodes that together are a function of one quantized element, which a table can hold.

#include <vector>

#include "arithmetic/unary_rule.h"
#include "cpu/providers/provider.h"

namespace strop::cpu::native {

/// Those that start at `first` and take its first input, shortest first:
/// - a function by itself;
/// - an element times a function of it, as SiLU is often written;
/// - a lookup in a constant table, which is how a TFLite file holds a function that it has no name
/// for.
std::vector<Nodes> tabled_functions_from(const Node& first);

arithmetic::UnaryRule rule_of_tabled_function(const Nodes& series);

}  // namespace strop::cpu::native
