#pragma once

#include <filesystem>
#include <string>

#include "driver/build.h"

namespace strop::driver {

struct CompileOptions {
  std::string target;
  std::filesystem::path directory;
  std::string name = "model";
  bool with_benchmark = false;
};

/// Writes the model's C into the directory: all of its files, or none. It does so also where no
/// plan meets the budget, with the smallest one.
Compiled compile(const Model& model, const CompileOptions& options,
                 const BuildOptions& build_options);

}  // namespace strop::driver
