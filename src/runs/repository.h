#pragma once

#include <filesystem>
#include <string>

#include "runs/run.h"
#include "support/temporary_directory.h"

namespace strop::runs {

/// The git repository around the current directory.
class Repository {
 public:
  /// Fails outside one. Afterwards this process lacks the variables by which git names a work tree
  /// or an index to its hooks, so that no child can reach the user's through them.
  Repository();

  Commit head() const;

  /// The last commit that HEAD shares with `reference`, or with the main branch if that is empty.
  Commit merge_base(const std::string& reference) const;

  bool has_uncommitted_changes() const;

 private:
  friend class Worktree;

  std::filesystem::path git_folder_;
  std::filesystem::path current_folder_;  // From the top of the checkout.
};

/// A private checkout of a commit, with no branch. However its life ends, nothing of it is left.
class Worktree {
 public:
  Worktree(const Repository& repository, const Commit& commit);
  ~Worktree() { unregister(); }
  Worktree(const Worktree&) = delete;
  Worktree& operator=(const Worktree&) = delete;

  const std::filesystem::path& top() const { return top_; }

  /// Its counterpart of the folder that the user is in.
  const std::filesystem::path& current_folder() const { return current_folder_; }

 private:
  void unregister() const;

  TemporaryDirectory parent_;
  std::filesystem::path top_;
  std::filesystem::path current_folder_;
  std::filesystem::path registration_;
};

}  // namespace strop::runs
