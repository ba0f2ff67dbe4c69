#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target/compiled.h"
#include "target/goal.h"
#include "target/target.h"

namespace strop::cortex_m {

/// "cortex-m0plus", "cortex-m4" and so on.
std::vector<std::string> target_names();

/// What a self-test for a real board runs on, and what its log says of the model.
struct SelfTest {
  Tensors inputs;
  std::string model;
  std::int64_t macs = 0;
};

struct Options {
  std::string target;
  Goal goal = Goal::Balanced;
  Budget budget;
  std::optional<double> clock_mhz;  ///< By default, one that is usual for the core.
  std::string name = "model";       ///< Of the files, and the prefix of what they declare.
  std::optional<SelfTest> self_test;
};

/// Writes C, under bare file names, for a graph that has been through the passes. Needs no outside
/// program.
Compiled compile(const Graph& graph, const Options& options);

/// Builds that same C with the cross compiler, and runs it under QEMU.
std::unique_ptr<Target> make_target(const Options& options);

/// For each model in what a board printed, its first self-test that failed, or else its last. Fails
/// if there is none.
std::vector<Measurement> read_self_test_log(std::string_view log, std::optional<double> clock_mhz);

}  // namespace strop::cortex_m
