#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/goal.h"
#include "target/target.h"

namespace strop::cpu {

struct HostOptions {
  int threads = 1;
  std::vector<std::string> prefer;  ///< `PROVIDER[/IMPLEMENTATION]`, best first.
  bool force = false;               ///< A node that no preferred provider takes is an error.
  Goal goal = Goal::Balanced;
  bool tune = false;
  bool bf16 = false;
};

/// Fails on an unknown provider or implementation, and lists the real ones.
std::unique_ptr<Target> make_target(const HostOptions& options);

}  // namespace strop::cpu
