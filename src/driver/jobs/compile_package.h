#pragma once

// `strop compile --package`: the code for every family of cores, as a library for an SDK.

#include <string>
#include <vector>

#include "driver/jobs/compile.h"

namespace strop::driver {

/// As `CompileOptions::files` and `compile`, for options that name an SDK.
std::vector<std::string> files_of_package(const CompileOptions& options);
Compiled compile_package(const Model& model, const CompileOptions& options,
                         BuildOptions build_options);

}  // namespace strop::driver
