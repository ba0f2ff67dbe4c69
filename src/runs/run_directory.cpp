#include "runs/run_directory.h"

#include "runs/environment.h"
#include "runs/folder.h"
#include "runs/layout.h"
#include "runs/nvfuser/codediff_json.h"
#include "runs/nvfuser/logged_tests.h"
#include "runs/nvfuser/test_log.h"
#include "runs/results.h"
#include "runs/stored.h"
#include "runs/text_file.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

std::string read_field(const Run& run, std::string_view file_name) {
  return std::string(trim(read_optional_text(run.directory / file_name).value_or("")));
}

bool is_hash(std::string_view text) {
  constexpr size_t kShortestHash = 7;
  return text.size() >= kShortestHash && text.find_first_not_of("0123456789abcdef") == text.npos;
}

// So that "." and "a/" have a name and a parent.
fs::path full_path(const fs::path& path) {
  return (absolute(path) / "").lexically_normal().parent_path();
}

// nvFuser's runs hold only the hash, and its oldest have that only as their parent folder's name.
Commit commit_of_nvfuser_run(const Run& run) {
  std::string hash = read_field(run, layout::kGitHash);
  if (hash.empty()) hash = full_path(run.directory).parent_path().filename().string();
  if (!is_hash(hash)) return {};
  return find_commit(hash).value_or(Commit{.hash = hash});
}

void read_description(Run& run) {
  describe_command(run, read_field(run, layout::kCommand), read_field(run, layout::kVariables));
  run.uncommitted_patch = read_field(run, layout::kGitDiff);
  run.label = read_field(run, layout::kRunName);
  run.environment.nvcc_version = read_field(run, layout::kNvccVersion);
  const std::string gpus = read_field(run, layout::kGpuNames);
  for (const std::string_view gpu : lines_of(gpus)) run.environment.gpus.emplace_back(gpu);
  run.exit_code = parse_exit_code(read_field(run, layout::kExitCode));
}

bool is_run_directory(const fs::path& path) {
  std::error_code ignored;
  const auto has = [&](std::string_view name) { return is_regular_file(path / name, ignored); };
  return has(layout::kManifest) || has(layout::kCommand) || has(layout::kExitCode) ||
         !find_logs(path).empty();
}

}  // namespace

Run read_run(const fs::path& directory) {
  Run run = {.directory = directory, .suite = full_path(directory).filename().string()};
  read_description(run);

  bool has_log = true;
  if (std::error_code ignored; exists(directory / layout::kManifest, ignored)) {
    Manifest manifest = read_manifest(directory / layout::kManifest);
    run.commit = std::move(manifest.commit);
    run.environment.cpu = std::move(manifest.cpu);
    run.environment.compilers = std::move(manifest.compilers);
    has_log = !manifest.recipe.empty();
    run.may_lack_results = !manifest.results;
    if (manifest.results) check_results_exist(run, *manifest.results);
  } else {
    run.commit = commit_of_nvfuser_run(run);
  }
  if (run.label.empty() && has_log) run.label = run.commit.short_hash();
  if (run.label.empty()) run.label = directory.string();

  read_models(run);
  if (has_log) {
    read_logged_tests(run);
  } else if (run.tests.empty() && run.problems.empty()) {
    run.was_cut_short = true;
    run.problems.push_back(fmt::format("{}: it holds no result. Record the run again",
                                       (directory / layout::kResultsFolder).string()));
  }
  return run;
}

std::vector<Run> read_runs(const fs::path& path) {
  std::error_code ignored;
  require(exists(path, ignored), "{}: there is no such folder", path.string());
  std::vector<Run> suites;
  if (!is_directory(path, ignored)) {
    suites.push_back(read_codediff_json(path));
    return suites;
  }
  if (is_run_directory(path)) {
    suites.push_back(read_run(path));
    return suites;
  }
  for (const fs::path& entry : list_folder(path)) {
    if (is_run_directory(entry)) suites.push_back(read_run(entry));
  }
  require(!suites.empty(),
          "{}: this is neither a run directory nor a folder of them. Make one with `strop bench "
          "--record DIR` or `strop compare`",
          path.string());
  return suites;
}

std::vector<OutputFile> describe_run(Run run, const std::string& recipe,
                                     std::set<std::string> results) {
  remove_secrets(run, run.secrets);
  for (const fs::path& file : result_files(run.directory)) results.insert(file.filename().string());
  const Environment& environment = run.environment;
  std::vector<OutputFile> files;
  const auto add = [&](std::string_view name, std::string_view text) {
    if (!text.empty()) files.push_back({run.directory / name, fmt::format("{}\n", trim(text))});
  };
  add(layout::kManifest,
      encode_manifest({run.commit, environment.cpu, environment.compilers, recipe, results}));
  add(layout::kCommand, run.command);
  add(layout::kCommandType, name_of(run.log_format));
  add(layout::kGitHash, run.commit.hash);
  add(layout::kVariables, to_text(environment.variables));
  add(layout::kGpuNames, join(environment.gpus, "\n"));
  add(layout::kNvccVersion, environment.nvcc_version);
  // Last, because it marks the run as finished.
  if (run.exit_code) add(layout::kExitCode, std::to_string(*run.exit_code));
  return files;
}

}  // namespace strop::runs
