#include "runs/suite.h"

#include <cstdlib>

#include "runs/digest.h"
#include "runs/environment.h"
#include "runs/layout.h"
#include "runs/lines.h"
#include "runs/record.h"
#include "runs/run_directory.h"
#include "runs/stored.h"
#include "runs/test_log.h"
#include "support/error.h"
#include "support/output.h"
#include "support/process.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

// A digest, since the commands may hold secrets.
std::string recipe_of(const Suite& suite, const Commit& commit) {
  const std::string_view format = suite.log_format ? name_of(*suite.log_format) : "";
  const std::uint64_t commands = digest(suite.command, digest(suite.build_command));
  return fmt::format("{:016x}", digest(commit.hash, digest(format, commands)));
}

Variables dump_variables(const fs::path& directory) {
  Variables variables = {{"NVFUSER_DUMP", "cuda_to_file,ptxas_verbose,ptx"},
                         {"NVFUSER_DISABLE", "parallel_compile"},
                         {"NVFUSER_ENABLE", "static_fusion_count"}};
  for (auto& [name, options] : variables) {
    const char* own = std::getenv(name.c_str());
    if (own != nullptr && *own != '\0') options += fmt::format(",{}", own);
  }
  if (std::getenv("NVFUSER_TEST_RANDOM_SEED") == nullptr)
    variables["NVFUSER_TEST_RANDOM_SEED"] = "0";
  // A test that runs `strop compare` is not one of the suite's.
  if (std::getenv(kPytestVariable) != nullptr) variables[kPytestVariable] = "";
  variables[kRecordVariable] = directory;
  return variables;
}

void move_file(const fs::path& from, const fs::path& to) {
  create_folder(to.parent_path());
  std::error_code across_file_systems;
  rename(from, to, across_file_systems);
  if (!across_file_systems) return;
  copy_file(from, to, fs::copy_options::overwrite_existing);
  remove(from);
}

// nvFuser dumps into whichever folder the program is in.
void collect_dumps(const fs::path& worktree, const fs::path& directory) {
  std::vector<fs::path> dumps;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(worktree, fs::directory_options::skip_permission_denied)) {
    if (entry.path().filename().string().starts_with(layout::kDumpPrefix)) dumps.push_back(entry);
  }
  for (const fs::path& dump : dumps) {
    if (dump.extension() == ".cu")
      move_file(dump, directory / layout::kCudaFolder / dump.filename());
    if (dump.extension() == ".ptx")
      move_file(dump, directory / layout::kPtxFolder / dump.filename());
  }
}

}  // namespace

bool has_finished_run(const fs::path& directory, const Suite& suite, const Commit& commit) {
  if (!exists(directory)) return false;
  require(exists(directory / layout::kManifest),
          "{}: strop did not record this, so it will not replace it. Move it, or pass -o DIR",
          directory.string());
  return read_manifest(directory / layout::kManifest).recipe == recipe_of(suite, commit) &&
         read_run(directory).problems.empty();
}

void record_suite(const fs::path& directory, const Suite& suite, const Commit& commit,
                  const Worktree& worktree) {
  const TemporaryDirectory staging(directory.parent_path());
  Run run = {.directory = staging.path() / suite.name, .command = suite.command, .commit = commit};
  create_folder(run.directory);
  const Variables variables = dump_variables(run.directory);
  run.environment = capture_environment(variables);
  capture_gpus(run.environment);

  run.exit_code = run_command({.arguments = {"sh", "-c", suite.command},
                               .directory = worktree.current_folder(),
                               .environment = {variables.begin(), variables.end()},
                               .output_file = run.directory / layout::kOutput,
                               .error_file = run.directory / layout::kErrors})
                      .exit_code;
  std::string log;
  read_text(run.directory / layout::kOutput, log);
  run.log_format = suite.log_format.value_or(detect_log_format(log));
  collect_dumps(worktree.top(), run.directory);
  write_files(describe_run(run, recipe_of(suite, commit)));
  replace_folder(directory, run.directory);
}

}  // namespace strop::runs
