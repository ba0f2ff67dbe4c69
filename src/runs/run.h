#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runs/cost.h"
#include "runs/ptxas.h"
#include "target/step.h"

namespace strop::runs {

/// The test that holds the kernels that belong to no other.
inline constexpr std::string_view kUngroupedTest = "Ungrouped Kernels";

/// A layer of a model that strop built.
struct Layer {
  std::string code;                ///< Its generated C, or its part of the host plan.
  std::string operators;           ///< "Conv, Relu".
  std::vector<std::string> nodes;  ///< Their names.
  std::vector<std::string> sources;
};

/// The unit that is compared: one of strop's layers, or a kernel that nvFuser dumped. The text of
/// the latter stays on disk, since a run may hold gigabytes of it.
struct Kernel {
  std::string name;  ///< The step's, or the file's.
  std::optional<Layer> layer;
  std::string cuda_file;
  std::string ptx_file;  ///< Empty if none was dumped.
  std::string ptxas_info;
  std::string launch_parameters;  ///< As the log has them, for the first launch.
  Costs costs;
  int repetition = 0;  ///< How many times its test had already run.
};

enum class Outcome { Passed, Failed, Skipped, Unfinished };

struct Test {
  std::string name;
  Outcome outcome = Outcome::Passed;
  std::vector<Kernel> kernels;
  Costs costs;
  std::optional<std::int64_t> iterations;  ///< Of a Google Benchmark.

  // Where the test is a model that strop built, and its kernels are layers:
  std::string model;  ///< The path.
  std::vector<ArenaBlock> arena;

  bool is_model() const { return !model.empty(); }
};

enum class LogFormat { Unknown, GoogleTest, GoogleBenchmark, Pytest };

struct Commit {
  std::string hash;
  std::string title;
  std::string author_name;
  std::string author_email;
  std::string author_time;
  std::string commit_time;

  std::string short_hash() const { return hash.substr(0, 8); }
};

using Variables = std::map<std::string, std::string>;

/// Where a run was made. What looks like a secret is masked.
struct Environment {
  Variables variables;
  std::string cpu;
  std::vector<std::string> compilers;
  std::vector<std::string> gpus;
  std::string nvcc_version;
};

/// The record of one command.
struct Run {
  std::filesystem::path directory;
  std::string suite;  ///< The directory's own name.
  std::string label;  ///< What to call it in a report.
  std::string command;
  LogFormat log_format = LogFormat::Unknown;
  std::optional<int> exit_code;
  Commit commit;
  std::string uncommitted_patch;
  Environment environment;

  /// In the log's order, then the models. Only models can share a name, if their code differs.
  std::vector<Test> tests;

  /// Whether tests may be missing because the command did not reach its end.
  bool was_cut_short = false;
  std::vector<std::string> problems;  ///< Why a comparison with this run cannot be complete.
  std::vector<std::string> warnings;
};

}  // namespace strop::runs
