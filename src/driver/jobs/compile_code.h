#pragma once

// The part of `compile` that writes nothing: the code for one target, and what is known of it.

#include <memory>
#include <string>

#include "driver/jobs/compile.h"

namespace strop::driver {

struct CheckedCode {
  Build build;
  std::unique_ptr<Executable> executable;
  Compiled compiled;  ///< Its files are under bare names.

  /// For `strop compare`, if that is what started this.
  void record(const std::string& target) const;
};

/// Plans the model for `target`, runs the code where that can be done, and judges the budgets.
CheckedCode checked_code(const Model& model, const std::string& target,
                         const CompileOptions& options, const BuildOptions& build_options);

}  // namespace strop::driver
