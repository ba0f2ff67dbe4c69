#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "ir/node.h"
#include "ir/ops/unary.h"

namespace strop::reference {

/// What `op` does to a real number.
float apply(const Unary& op, float x);

/// From one stored integer to another.
using UnaryRule = std::function<std::int32_t(std::int32_t)>;

/// For a `Unary`, `Clamp` or `Quantize` node whose input and output are quantized.
UnaryRule unary_rule(const Node& node);

/// The whole rule of such a node from int8 to int8: entry `x + 128` is the result for `x`.
std::array<std::int8_t, 256> unary_table(const Node& node);

}  // namespace strop::reference
