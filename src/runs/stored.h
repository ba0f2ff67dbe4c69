#pragma once

#include <filesystem>
#include <string>

#include "runs/run.h"

/// The two JSON files that strop adds to nvFuser's layout. Errors name the file.
namespace strop::runs {

inline constexpr int kRunFormat = 1;

/// What `run.json` holds.
struct Manifest {
  Commit commit;
  std::string cpu;
  std::vector<std::string> compilers;
  /// A digest of what `strop compare` was asked to do. Empty from `bench --record`, which has no
  /// log.
  std::string recipe;
};

std::string encode_manifest(const Manifest& manifest);
Manifest read_manifest(const std::filesystem::path& path);

/// A file in `results/`: one model on one target.
std::string encode_result(const Test& model);
Test read_result(const std::filesystem::path& path);

}  // namespace strop::runs
