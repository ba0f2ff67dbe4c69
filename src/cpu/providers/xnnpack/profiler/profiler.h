#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "cpu/providers/operator_profiler.h"

struct xnn_runtime;

namespace strop::cpu::xnnpack {

/// `runtime` was created with `XNN_FLAG_BASIC_PROFILING`, has been set up, and outlives the
/// profiler. `writers` gives the node for which each XNNPACK value is computed, by its id.
std::unique_ptr<OperatorProfiler> make_profiler(
    xnn_runtime& runtime, const std::unordered_map<std::uint32_t, const Node*>& writers);

}  // namespace strop::cpu::xnnpack
