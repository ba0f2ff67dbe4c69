#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/output.h"
#include "target/goal.h"
#include "target/target.h"

namespace strop::cortex_m {

/// "cortex-m0plus", "cortex-m4" and so on.
std::vector<std::string> target_names();

struct Options {
  std::string target;
  Goal goal = Goal::Balanced;
  Budget budget;
  std::optional<double> clock_mhz;  ///< By default, one that is usual for the core.
  std::string name = "model";       ///< Of the files, and the prefix of what they declare.
  bool with_benchmark = false;      ///< Adds a self-test for a real board.
};

struct Compiled {
  std::vector<OutputFile> files;  ///< Under their bare names.
  Schedule schedule;
  std::vector<BudgetCheck> budgets;  ///< By estimate, since nothing is built.
};

/// Writes C for a graph that has been through the passes. Needs no outside program.
Compiled compile(const Graph& graph, const Options& options);

/// Builds that same C with the cross compiler, and runs it under QEMU.
std::unique_ptr<Target> make_target(const Options& options);

}  // namespace strop::cortex_m
