#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cpu/providers/precision.h"
#include "results/goal.h"

namespace strop::cache {
class ModelCache;
}

namespace strop::cpu {

struct HostOptions {
  int threads = 1;
  std::vector<std::string> prefer;  ///< `PROVIDER[/IMPLEMENTATION]`, best first.
  bool force = false;               ///< A node that no preferred provider takes is an error.
  Goal goal = Goal::Balanced;
  bool tune = false;
  Precision precision = Precision::Float32;
  std::shared_ptr<const cache::ModelCache> cache;  ///< For the packed weights; or null.
};

}  // namespace strop::cpu
