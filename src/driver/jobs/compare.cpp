#include "driver/jobs/compare.h"

#include <algorithm>
#include <set>

#include "runs/run_directory.h"
#include "support/error.h"
#include "support/os/files.h"
#include "support/output.h"
#include "support/text.h"

namespace strop::driver {
namespace {

constexpr std::string_view kBuildLog = "build.log";

void check_suite_names(const std::vector<runs::Suite>& suites) {
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '-'; };
  std::set<std::filesystem::path> folders;
  for (const runs::Suite& suite : suites) {
    require(!suite.name.empty() && std::ranges::all_of(suite.name, is_allowed),
            "'{}' cannot name a suite. Use letters, digits, - and _",
            runs::Secrets(runs::own_variables()).removed_from(suite.name));
    require(folders.insert(os::fold_case(suite.name)).second,
            "two suites are named '{}'. Rename one", suite.name);
  }
}

// A folder that strop makes stays out of `git status`.
void make_ignored_folder(const std::filesystem::path& folder) {
  const bool is_new = !exists(folder) || (is_directory(folder) &&
                                          std::all_of(std::filesystem::directory_iterator(folder),
                                                      {}, is_left_by_a_kill));
  if (is_new) write_file(folder / ".gitignore", "*\n");
  require_writable(folder / kBuildLog);
}

void run_at(const runs::Repository& repository, const runs::Commit& commit, const CompareJob& job) {
  const std::filesystem::path folder = job.directory / commit.short_hash();
  const auto announce = [&](std::string_view step) {
    job.announce(fmt::format("{}: {}", commit.short_hash(), step));
  };
  std::vector<runs::Suite> pending;
  for (const runs::Suite& suite : job.suites) {
    if (runs::has_finished_run(folder / suite.name, suite, commit)) {
      announce("reusing " + (folder / suite.name).string());
    } else {
      pending.push_back(suite);
    }
  }
  if (pending.empty()) return;

  create_folder(folder);
  const runs::Worktree worktree(repository, commit);
  if (!pending.front().build_command.empty()) {
    announce("building");
    runs::build_suite(pending.front(), worktree, folder / kBuildLog);
  }
  for (const runs::Suite& suite : pending) {
    announce("running " + suite.name);
    runs::record_suite(folder / suite.name, suite, commit, worktree);
  }
}

diff::Suites read_suites(const runs::Commit& commit, const CompareJob& job) {
  diff::Suites suites;
  for (const runs::Suite& suite : job.suites) {
    suites.push_back(runs::read_run(job.directory / commit.short_hash() / suite.name));
  }
  return suites;
}

}  // namespace

diff::Comparison compare_commits(const CompareJob& job, const diff::Options& options) {
  check_suite_names(job.suites);
  const runs::Repository repository;
  const runs::Commit head = repository.head();
  const runs::Commit base = repository.merge_base(job.reference);
  require(base.hash != head.hash,
          "the current commit, {}, is already part of {}, so there is nothing to compare. Commit "
          "your change on a branch, or pass -r HEAD~1",
          head.short_hash(), job.reference.empty() ? "the main branch" : job.reference);
  if (repository.has_uncommitted_changes()) warn("uncommitted changes are not compared");

  make_ignored_folder(job.directory);
  run_at(repository, base, job);
  run_at(repository, head, job);
  return diff::compare(read_suites(base, job), read_suites(head, job), options);
}

}  // namespace strop::driver
