#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"

namespace strop::os {

/// A running command. It and its descendants end when this is destroyed.
class Child {
 public:
  /// Throws an `Error` if it cannot start.
  Child(const std::filesystem::path& program, const Command& command);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Returns when there may be something to read, and after 50 ms at the latest.
  void wait_briefly();

  /// Appends some of what has come, without waiting. Returns whether anything had.
  bool read_some(std::string& output, std::string& errors);

  bool has_exited() const;

  /// Ends whatever still runs, and returns the exit code. Call it once.
  int finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The folders of PATH.
std::vector<std::filesystem::path> program_folders();

/// The file that runs by the name `path`, which on Windows may lack its ".exe".
std::optional<std::filesystem::path> program_at(const std::filesystem::path& path);

/// What a user does to get `program`, which Debian has in `packages`.
std::string how_to_install(std::string_view program, std::string_view packages);

/// The arguments that run `line` in the system's shell: sh, or cmd on Windows.
std::vector<std::string> shell_arguments(const std::string& line);

/// Any text as one word for that shell.
std::string quote_for_shell(std::string_view word);

}  // namespace strop::os
