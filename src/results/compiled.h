#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "results/artifact.h"
#include "results/goal.h"
#include "results/step.h"
#include "results/verification.h"

namespace strop {

struct PackagedCode;

/// What `compile --package` wrote.
struct CompiledPackage {
  std::string sdk;         ///< "esp-idf".
  std::string kind;        ///< "an ESP-IDF component".
  std::string how_to_use;  ///< A sentence or two.
  std::filesystem::path folder;
  std::vector<PackagedCode> code;              ///< In the order in which the header tries them.
  std::vector<std::filesystem::path> removed;  ///< Of the package that was there.
  std::vector<std::filesystem::path> kept;     ///< Likewise, since the user had edited them.
};

/// The result of `compile`: a model as C source, or as the file that an NPU's compiler wrote.
struct Compiled {
  Artifact artifact;  ///< Its files have their paths. There are none if the verification failed.
  Schedule schedule;

  std::optional<Verification> verification;  ///< None if the code was not run.
  std::string why_not_run;
  std::string how_to_get_tools;  ///< A command, if a program for running the code is missing.

  std::vector<BudgetCheck> budgets;  ///< Judged by `memory_use`.

  /// With this, the schedule and the figures are those of one target's code. The files, the
  /// verification and the budgets speak for the whole package.
  std::optional<CompiledPackage> package;

  MemoryUse memory_use() const { return artifact.measured.value_or(artifact.bound); }

  bool is_acceptable() const {
    return (!verification || verification->passed) &&
           std::ranges::all_of(budgets, &BudgetCheck::is_met);
  }
};

/// A package's code for one family of cores.
struct PackagedCode {
  std::string target;  ///< What it is planned for.
  std::string serves;  ///< "Cortex-M0, M0+ and M23".
  Compiled compiled;   ///< Without files.
};

}  // namespace strop
