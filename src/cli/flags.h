#pragma once

// The groups of options that several commands share. Each adds its options, which point into it.

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "driver/build.h"

namespace strop::cli {

struct ModelFlags {
  void add_to(Options& options);

  /// `others`, and the files that the flags name.
  std::vector<std::string> files(std::vector<std::string> others) const;

  /// Reads those that the flags name.
  driver::ModelOptions parse() const;

  std::vector<std::string> calibrate;
  std::vector<std::string> shapes;
  std::vector<std::string> constants;
};

struct IoFlags {
  void add_to(Options& options);
  driver::IoOptions parse() const;

  std::string type;
  bool channels_last = false;
};

struct BuildFlags {
  /// `--optimize`, and the three groups below as each command needs them.
  void add_to(Options& options);
  void add_host_options_to(Options& options);
  void add_memory_budgets_to(Options& options);
  void add_timing_options_to(Options& options);

  /// Fails on an option that means nothing to any of `targets`.
  driver::BuildOptions parse(const std::vector<std::string>& targets) const;

  std::string optimize = "balanced";
  IoFlags io;
  cpu::HostOptions host;
  std::string max_ram;
  std::string max_flash;
  std::optional<double> max_ms;
  std::optional<double> clock_mhz;
};

Option model_argument(std::string& path);

}  // namespace strop::cli
