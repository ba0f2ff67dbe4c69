#pragma once

// `strop compile`: a model as C for a firmware project.

#include <filesystem>
#include <string>
#include <vector>

#include "driver/build.h"
#include "results/compiled.h"

namespace strop::driver {

struct CompileOptions {
  std::string target;  ///< A package needs none.
  std::filesystem::path directory;
  std::string name = "model";
  bool with_benchmark = false;
  bool verifies = true;
  NamedArrays inputs;   ///< To verify on, and for the self-test. By default, as for `bench`.
  std::string package;  ///< The SDK to write a package for, if any.

  /// What to check the settings against and to quantize for: the target, or for a package without
  /// one a typical core. Fails unless there is one, and it suits the package.
  std::string leading_target() const;

  /// The paths that `compile` will write.
  std::vector<std::string> files() const;
};

/// What `CompileOptions::package` may be.
std::vector<std::string> package_names();

/// Builds and runs the model's C, where that can be done, and then writes it into the directory:
/// all of its files, or none. Code that fails the check is not written; code over budget is.
/// For an NPU, writes what its own compiler makes of the model.
Compiled compile(const Model& model, const CompileOptions& options,
                 const BuildOptions& build_options);

}  // namespace strop::driver
