#pragma once

// The microcontroller compiler: from a graph to C for one core, and what that C costs.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcu/core.h"
#include "results/firmware.h"
#include "results/goal.h"
#include "target/target.h"

namespace strop::mcu {

struct Options {
  const Core* core = nullptr;
  Goal goal = Goal::Balanced;
  Budget budget;
  std::optional<double> clock_mhz;  ///< By default, one that is usual for the core.
  std::string name = "model";       ///< Of the files, and the prefix of what they declare.
  std::optional<SelfTest> self_test;
  Budget capacity;  ///< The chip's memories. They steer the plan only where it would not fit.
  std::vector<std::string> chips;  ///< The known ones with this core, for a bare core's report.
  FirmwareOptions firmware;
  std::optional<Stream> stream;
  ClassNames classes;

  double clock_or_usual() const { return clock_mhz.value_or(core->usual_clock_mhz); }
};

/// Its executables hold a graph as C, which is their artifact. Running one builds that C with the
/// cross compiler, and starts QEMU. The `ArtifactOptions` of a build set `name`, `self_test`,
/// `stream` and `classes`.
std::unique_ptr<Target> make_target(const Options& options);

/// For each model in what a board printed, its first self-test that failed, or else its last. Fails
/// if there is none.
std::vector<Measurement> read_self_test_log(std::string_view log, std::optional<double> clock_mhz,
                                            std::span<const Core> cores);

}  // namespace strop::mcu
