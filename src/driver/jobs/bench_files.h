#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/data_report.h"
#include "results/measurement.h"

namespace strop::driver {

/// Where the results of `bench` go. Empty paths were not asked for.
struct BenchFiles {
  /// Fails now, before any work, on what `write` could not do, but for the paths of `reports`.
  void check() const;

  void write(std::span<const Measurement> results, const DataReports& data) const;

  /// All but the run directory.
  std::vector<std::string> reports() const { return {json, html, etdump, trace}; }

  std::string json;
  std::string html;
  std::string etdump;
  std::string trace;
  std::string record;
};

}  // namespace strop::driver
