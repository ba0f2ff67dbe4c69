#pragma once

#include <filesystem>
#include <span>

#include "target/measurement.h"

namespace strop::runs {

/// `bench --record`: stores the results as a run directory.
void record(const std::filesystem::path& directory, std::span<const Measurement> results);

/// Under `strop compare`, adds the result to the run that is being recorded. Otherwise nothing.
void record_if_comparing(const Measurement& result);

/// The same for a command that builds without measuring.
void record_if_comparing(const std::string& model, const std::string& target,
                         const Schedule& schedule);

}  // namespace strop::runs
