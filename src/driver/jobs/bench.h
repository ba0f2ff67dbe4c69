#pragma once

// `strop bench`: what a model costs on each target, and whether its results are right.

#include <span>
#include <string>
#include <vector>

#include "driver/build.h"

namespace strop::driver {

/// What one call costs, without verification, budgets or advice. `inputs` are the source model's.
Measurement measure_call(const Build& build, Executable& executable, const Tensors& inputs);

/// Builds, verifies and measures each model on each target. Whatever can be refused without
/// building is refused first. `inputs` has the arrays for each model, which may be none.
std::vector<Measurement> bench(std::span<const Model> models, std::span<const std::string> targets,
                               const BuildOptions& options, std::span<const NamedArrays> inputs);

/// Reads the results that a self-test printed on a real board. Of `options`, only the clock, the
/// pace and the budget count. `path` may be a pipe, or "-" for standard input.
std::vector<Measurement> bench_from_log(const std::string& path, const BuildOptions& options);

/// Whether the result is verified, where it can be, and within its budgets.
bool is_acceptable(const Measurement& result);

}  // namespace strop::driver
