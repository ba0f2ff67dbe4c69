#pragma once

// Options as users spell them, on the command line or in Python, and the way to checked ones.

#include <optional>
#include <string>
#include <vector>

#include "driver/options.h"
#include "driver/targets.h"

namespace strop::driver {

std::vector<std::string> io_type_names();
std::vector<std::string> goal_names();
std::vector<std::string> precision_names();

struct IoSettings {
  IoOptions parse() const;

  std::string type;  ///< Empty: the target's usual one.
  bool channels_last = false;
};

struct FirmwareSettings {
  FirmwareOptions parse() const;
  bool operator==(const FirmwareSettings&) const = default;

  bool stepwise = false;
  bool separate_io = false;
  bool separate_state = false;
  std::string fast_ram;                       ///< A size, or empty.
  std::vector<std::string> weights_sections;  ///< Each as PATTERN=SECTION.
};

struct BuildSettings {
  /// Fails on a target that does not do `job`, and on a setting that none of `targets` takes.
  BuildOptions parse(const std::vector<std::string>& targets, Job job) const;

  std::string optimize = "balanced";
  IoSettings io;
  cpu::HostOptions host;  ///< `parse` adds the precision, which is spelled below.
  std::string precision = "float32";
  std::string cache;    ///< Only checked here. It takes effect as `ModelOptions::cache`.
  std::string max_ram;  ///< "65536", "64K", or empty.
  std::string max_flash;
  std::optional<double> max_ms;
  std::optional<double> clock_mhz;
  FirmwareSettings firmware;
  Pace pace;
};

}  // namespace strop::driver
