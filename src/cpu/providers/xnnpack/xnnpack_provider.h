#pragma once

#include "cpu/providers/provider.h"

namespace strop::cpu {

/// Runs each unbroken series of its nodes as one XNNPACK subgraph.
std::shared_ptr<const Provider> make_xnnpack_provider();

}  // namespace strop::cpu
