#pragma once

// The one table of targets. The jobs, the command line and Python know a target only by its row.

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/options.h"
#include "results/target_facts.h"
#include "target/target.h"

namespace strop::driver {

/// The target where the user names none.
constexpr std::string_view kHost = "host";

/// The target that messages give as an example of a microcontroller.
constexpr std::string_view kExampleCore = "cortex-m4";

/// What a target can be named for.
enum class Job {
  Run,      ///< `run` and `inspect`. Only a target that runs can be verified.
  Bench,    ///< `bench`.
  Compile,  ///< `compile`: the artifact is C, or what an NPU's compiler writes.
  Convert,  ///< `convert --npu`: the artifact is a TFLite file that is shaped for the target.
};

/// The options that mean something to only some targets.
enum class Takes {
  HostOptions,  ///< `--threads`, `--prefer`, `--force`, `--tune` and `--precision`.
  Clock,        ///< `--clock-mhz`.
  MaxFlash,     ///< `--max-flash`.
  MaxMs,        ///< `--max-ms` and `--max-share`.
  Firmware,     ///< All of `FirmwareOptions`.
};

/// A program that strop starts for some job.
struct OutsideProgram {
  std::string name;
  std::string needed_for;
  std::string how_to_get;  ///< A command.
  bool is_optional = false;
};

struct TargetRow {
  TargetFacts facts;   ///< The name, and what `strop targets` says.
  std::string family;  ///< For messages: "Cortex-M".
  /// In `strop ops`, which lists what all of a column's targets support. Empty if it is in none.
  std::string ops_column;
  std::function<std::unique_ptr<Target>(const BuildOptions&)> make;
  std::set<Job> jobs;
  std::set<Takes> takes;
  IoType usual_io = IoType::Quantized;
  bool is_device = true;  ///< False for this machine, which is only a yardstick beside a device.
  std::vector<OutsideProgram> programs;
  std::vector<std::string> compiled_suffixes;  ///< Of the files that `compile` writes: ".c".
  bool has_trial_run = false;  ///< `strop doctor` checks the programs by measuring a tiny model.
  Budget capacity;   ///< A chip's memories, which are its budget where the user gives none.
  std::string core;  ///< Of a microcontroller, or of the chip.

  const std::string& name() const { return facts.name; }
};

/// In the order in which `--target` lists them.
std::span<const TargetRow> all_targets();

std::vector<std::string> target_names(Job job);

/// Fails, suggesting the nearest name, unless there is such a target and it does `job`. A name may
/// also be the path of a chip's JSON file.
const TargetRow& find_target(std::string_view name, Job job);

/// The target of `convert` without `--npu`: TFLite that is shaped for no NPU.
const TargetRow& plain_tflite_target();

/// What `strop targets` lists: every target that `--target` takes.
std::vector<TargetFacts> describe_targets();

/// A result for each model whose self-test is in what a board printed.
std::vector<Measurement> read_board_log(std::string_view log, std::optional<double> clock_mhz);

}  // namespace strop::driver
