#pragma once

#include <filesystem>

#include "support/interrupt.h"

namespace strop {

/// A new private folder, removed with its contents on destruction, after Ctrl-C too. Interrupts
/// wait for that, so keep one only around short work and child processes.
class TemporaryDirectory {
 public:
  /// Under `TMPDIR`, or /tmp.
  TemporaryDirectory();
  explicit TemporaryDirectory(const std::filesystem::path& parent);
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  DeferredInterrupts clean_up_first_;
  std::filesystem::path path_;
};

}  // namespace strop
