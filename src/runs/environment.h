#pragma once

#include <filesystem>
#include <string>

#include "runs/run.h"

namespace strop::runs {

/// This process's, with nothing masked.
Variables own_variables();

/// This process's variables with `overrides` on top, masked, and the machine's CPU and C and C++
/// compilers.
Environment capture_environment(const Variables& overrides = {});

/// Adds the GPUs and the CUDA compiler, if there are any.
void capture_gpus(Environment& environment);

/// Asks the repository around `directory`. Nothing is returned where it has no such commit.
std::optional<Commit> find_commit(const std::string& revision,
                                  const std::filesystem::path& directory = {});

}  // namespace strop::runs
