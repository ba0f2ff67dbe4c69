#include "runs/suite.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "runs/digest.h"
#include "runs/environment.h"
#include "runs/layout.h"
#include "runs/nvfuser/dumps.h"
#include "runs/nvfuser/test_log.h"
#include "runs/record.h"
#include "runs/run_directory.h"
#include "runs/stored.h"
#include "runs/text_file.h"
#include "support/error.h"
#include "support/os/child.h"
#include "support/os/environment.h"
#include "support/output.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

// What was asked for is stored as a digest, since the commands may hold secrets.
std::string recipe_of(const Suite& suite, const Commit& commit) {
  const std::string_view format = suite.log_format ? name_of(*suite.log_format) : "";
  const std::uint64_t commands = digest(suite.command, digest(suite.build_command));
  return fmt::format("{:016x}", digest(commit.hash, digest(format, commands)));
}

Variables variables_for_suite(const fs::path& directory) {
  Variables variables = dump_variables();
  // A test that runs `strop compare` is not one of the suite's.
  if (os::variable(kPytestVariable)) variables[kPytestVariable] = "";
  variables[kRecordVariable] = directory.string();
  return variables;
}

}  // namespace

bool has_finished_run(const fs::path& directory, const Suite& suite, const Commit& commit) {
  if (!exists(directory)) return false;
  require(exists(directory / layout::kManifest),
          "{}: strop did not record this, so it will not replace it. Move it, or pass -o DIR",
          directory.string());
  const Manifest manifest = read_manifest(directory / layout::kManifest);
  // A run that lists no results is from a release that recorded less, and left secrets in its logs.
  return manifest.recipe == recipe_of(suite, commit) && manifest.results &&
         read_run(directory).problems.empty();
}

void build_suite(const Suite& suite, const Worktree& worktree, const fs::path& log_file) {
  constexpr size_t kLinesToQuote = 15;
  Secrets secrets(own_variables());
  secrets.add_command(suite.build_command);
  secrets.add_command(suite.command);
  std::ofstream log(log_file, std::ios::binary);
  std::vector<std::string> last_lines;
  const auto add_line = [&](std::string line) {
    remove_controls(line);
    if (last_lines.size() == kLinesToQuote) last_lines.erase(last_lines.begin());
    last_lines.emplace_back(secrets.removed_from(line));
    log << last_lines.back() << '\n' << std::flush;
    require(log.good(), "{}: cannot write it: {}", log_file.string(), std::strerror(errno));
  };
  const CommandResult result = run_command({.arguments = os::shell_arguments(suite.build_command),
                                            .directory = worktree.current_folder(),
                                            .merges_errors = true,
                                            .on_output_line = add_line});
  require(result.succeeded(), "{}: the build failed with status {}. It ends:\n  {}",
          log_file.string(), result.exit_code, join(last_lines, "\n  "));
}

void record_suite(const fs::path& directory, const Suite& suite, const Commit& commit,
                  const Worktree& worktree) {
  const TemporaryDirectory staging(directory.parent_path());
  Run run = {.directory = staging.path() / suite.name, .commit = commit};
  create_folder(run.directory);
  const Variables variables = variables_for_suite(run.directory);
  capture_command(run, suite.command, variables);
  run.secrets.add_command(suite.build_command);
  capture_gpus(run.environment);

  // The output stays in memory until its secrets are out, so that not even a kill leaves one
  // behind.
  CommandResult result = run_command({.arguments = os::shell_arguments(suite.command),
                                      .directory = worktree.current_folder(),
                                      .environment = {variables.begin(), variables.end()}});
  run.exit_code = result.exit_code;
  clean_text(result.output);
  clean_text(result.errors);
  run.log_format = suite.log_format.value_or(detect_log_format(result.output));
  write_file(run.directory / layout::kOutput,
             log_without_secrets(result.output, run.log_format, run.secrets));
  write_file(run.directory / layout::kErrors,
             log_without_secrets(result.errors, LogFormat::Unknown, run.secrets));
  collect_dumps(worktree.top(), run.directory);
  write_files(describe_run(run, recipe_of(suite, commit)));
  replace_folder(directory, run.directory);
}

}  // namespace strop::runs
