#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runs/run.h"
#include "support/output.h"

namespace strop::runs {

/// Reads strop's layout, or either of nvFuser's. What is missing or cut short becomes one of the
/// run's `problems`. The kernels' own files are not opened.
Run read_run(const std::filesystem::path& directory);

/// One run directory, or each of those in a commit's folder. Fails if it is neither.
std::vector<Run> read_runs(const std::filesystem::path& path);

/// The files of `run.directory` that say what ran, where, and how it ended.
std::vector<OutputFile> describe_run(const Run& run, const std::string& recipe);

}  // namespace strop::runs
