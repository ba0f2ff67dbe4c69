#pragma once

#include <filesystem>
#include <vector>

#include "runs/run.h"

/// Finding the tests of a run directory, and what is wrong with them.
namespace strop::runs {

/// In natural order, where "k9" comes before "k10". Empty if it is not a folder.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

/// The files that hold a command's standard output, under any of the names that it has had.
std::vector<std::filesystem::path> find_logs(const std::filesystem::path& directory);

/// Adds a test for each model in `results/`. Results with the same name and code are repetitions.
void read_models(Run& run);

/// Puts the log's tests before those that `run` has, and checks that the command reached its end.
void read_logged_tests(Run& run);

}  // namespace strop::runs
