#pragma once

// The groups of options that several commands share. Each adds its options, which point into it.

#include <string>
#include <vector>

#include "cli/command.h"
#include "driver/data_reader.h"
#include "driver/destination.h"
#include "driver/quantization.h"
#include "driver/settings.h"

namespace strop::cli {

struct ModelFlags {
  void add_to(Options& options);

  /// `others`, without the NAME= that an array may have, and the files that the flags name.
  std::vector<std::string> files(std::vector<std::string> others) const;

  /// Reads those that the flags name: the calibration data through `reader`, once a model is
  /// loaded. `io` is how a calibrated model will be called.
  driver::ModelOptions parse(driver::DataReader& reader, driver::IoType io,
                             std::optional<quantize::Destination> destination = {},
                             const std::string& cache = {}) const;

  std::vector<std::string> calibrate;
  data::Settings data;
  driver::QuantizationSettings quantization;
  std::string save_recipe;
  std::vector<std::string> shapes;
  std::vector<std::string> constants;
  std::string signature;
  std::vector<std::string> outputs;
  std::vector<std::string> states;
  std::optional<int> stream;
  std::optional<int> time_axis;
};

void add_io_options(driver::IoSettings& io, Options& options);

struct BuildFlags : driver::BuildSettings {
  /// `--optimize`, and the groups below as each command needs them.
  void add_to(Options& options);
  void add_host_options_to(Options& options);
  void add_memory_budgets_to(Options& options);
  void add_timing_options_to(Options& options);
  void add_firmware_options_to(Options& options);
};

Option runnable_target_option(std::string& target);
Option model_argument(std::string& path);

}  // namespace strop::cli
