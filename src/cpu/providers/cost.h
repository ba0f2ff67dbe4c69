#pragma once

// The cost model. Its unit is a nanosecond on one nominal 3 GHz core with this CPU's vector width;
// only the order of two costs matters.

#include <cstdint>

#include "cpu/providers/provider.h"

namespace strop::cpu {

struct Work {
  double multiply_adds = 0;  ///< Or as many other float operations; a lane counts as one.
  double efficiency = 1;     ///< The share of the peak rate that the kernel's inner loop reaches.
  double bytes = 0;          ///< Read or written beyond the core's own caches.
};

double estimate_ns(const Work& work);

/// All `available` threads if they save a step of that cost more than it takes to hand them the
/// work and its data. Otherwise 1.
int threads_worth_using(double cost_ns, int available);

/// The size of what `nodes` read from outside, and of what the last one writes.
double bytes_touched(const Nodes& nodes);

/// The elements of the node's largest input or output that is not a constant.
double elements_touched(const Node& node);

}  // namespace strop::cpu
