#include "runs/repository.h"

#include <vector>

#include "runs/environment.h"
#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::runs {
namespace {

CommandResult try_git(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  return run_command({.arguments = std::move(arguments)});
}

std::string git(std::vector<std::string> arguments) {
  const CommandResult result = try_git(std::move(arguments));
  require(result.succeeded(), "git failed: {}", trim(result.errors));
  return std::string(trim(result.output));
}

std::string main_branch() {
  for (const char* name : {"origin/HEAD", "origin/main", "main", "origin/master", "master"}) {
    if (find_commit(name)) return name;
  }
  fail("this repository has no branch main or master. Name what to compare with: -r REF");
}

}  // namespace

Repository::Repository() {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) os::unset_variable(name);
  const CommandResult found = try_git({"rev-parse", "--git-common-dir"});
  require(found.succeeded(), "{}: {}. Run this inside the git repository whose commits to compare",
          std::filesystem::current_path().string(), trim(found.errors));
  git_folder_ = std::filesystem::absolute(trim(found.output));
  current_folder_ = git({"rev-parse", "--show-prefix"});
}

Commit Repository::head() const {
  const std::optional<Commit> commit = find_commit("HEAD");
  require(commit.has_value(), "this branch has no commit yet. Commit your work first");
  return *commit;
}

Commit Repository::merge_base(const std::string& reference) const {
  const std::string name = reference.empty() ? main_branch() : reference;
  const std::optional<Commit> other = find_commit(name);
  require(other.has_value(), "there is no commit '{}' here. Check the name, or fetch it", name);
  const CommandResult base = try_git({"merge-base", other->hash, "HEAD"});
  require(base.succeeded(),
          "HEAD shares no history with {}. In a shallow clone, run `git fetch --unshallow`", name);
  return find_commit(std::string(trim(base.output))).value();
}

bool Repository::has_uncommitted_changes() const {
  // A plain `git status` would rewrite the index.
  return !git({"--no-optional-locks", "status", "--porcelain", "--untracked-files=no"}).empty();
}

// git registers a worktree under its folder's name, which is unique here.
Worktree::Worktree(const Repository& repository, const Commit& commit)
    : top_(parent_.path() / parent_.path().filename()),
      current_folder_(top_ / repository.current_folder_),
      registration_(repository.git_folder_ / "worktrees" / top_.filename()) {
  try {
    git({"-c", "core.hooksPath=/dev/null", "worktree", "add", "--detach", top_.string(),
         commit.hash});
    create_directories(current_folder_);
  } catch (...) {
    unregister();
    throw;
  }
}

// Not by `git worktree remove`, since no child process can run after Ctrl-C.
void Worktree::unregister() const {
  os::remove_tree(registration_);
  std::error_code ignored;
  remove(registration_.parent_path(), ignored);
}

}  // namespace strop::runs
