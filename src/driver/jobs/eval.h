#pragma once

// `strop eval`: runs a test set on a target, and on the float model beside it.

#include <optional>
#include <string>
#include <vector>

#include "driver/build.h"
#include "driver/data_reader.h"
#include "results/evaluation.h"

namespace strop::driver {

struct EvalOptions {
  std::optional<double> min_accuracy;  ///< Shares of 1.
  std::optional<double> min_agreement;

  /// The files to write. Each is empty if it was not asked for.
  std::string json;
  std::string html;
  std::string record;

  /// Fails on what can be refused without the model.
  void check() const;
};

/// Builds once, runs all samples as consecutive calls, and writes the files that `options` name.
/// Labels that do not fit are refused before anything is built.
Evaluation evaluate(const Build& build, const TestSet& set, const DataReports& data,
                    const EvalOptions& options);

}  // namespace strop::driver
