#pragma once

#include <string_view>

/// The names inside a run directory. docs/diffing.md says what each holds.
namespace strop::runs::layout {

// As nvFuser's scripts write them.
inline constexpr std::string_view kCommand = "command";
inline constexpr std::string_view kCommandType = "command_type";
inline constexpr std::string_view kExitCode = "exitcode";
inline constexpr std::string_view kOutput = "stdout";
inline constexpr std::string_view kErrors = "stderr";
inline constexpr std::string_view kUnfinishedPrefix = "incomplete-";
inline constexpr std::string_view kVariables = "env";
inline constexpr std::string_view kGpuNames = "gpu_names";
inline constexpr std::string_view kNvccVersion = "nvcc_version";
inline constexpr std::string_view kGitHash = "git_hash";
inline constexpr std::string_view kGitDiff = "git_diff";
inline constexpr std::string_view kRunName = "run_name";
inline constexpr std::string_view kCudaFolder = "cuda";
inline constexpr std::string_view kPtxFolder = "ptx";
inline constexpr std::string_view kDumpPrefix = "__tmp_";

// Only in strop's runs.
inline constexpr std::string_view kManifest = "run.json";
inline constexpr std::string_view kResultsFolder = "results";

}  // namespace strop::runs::layout
