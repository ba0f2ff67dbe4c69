#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strop {

struct Command {
  /// The program, looked up in PATH, and its arguments. No shell is involved.
  std::vector<std::string> arguments;
  std::filesystem::path directory;                               ///< Empty: ours.
  std::vector<std::pair<std::string, std::string>> environment;  ///< On top of ours.
  std::optional<double> timeout_seconds;
  bool merges_errors = false;  ///< Standard error goes where standard output does.
  /// Where given, it gets each line of standard output as it comes, without the line feed, and the
  /// result gets none.
  std::function<void(std::string)> on_output_line;
  std::function<void(std::string_view)> on_output;  ///< Likewise, for its bytes as they come.
  std::function<void()> while_running;  ///< Where given, it is called about 20 times a second.
};

struct CommandResult {
  int exit_code = 0;  ///< 128 + N after signal N, as in a shell.
  bool timed_out = false;
  std::string output;
  std::string errors;

  bool succeeded() const { return exit_code == 0 && !timed_out; }
};

/// Runs a command to its end, with no standard input. However this call ends, the command and its
/// descendants end with it. Throws `Interrupted` on Ctrl-C, and `Error` if it cannot start.
/// Several threads may call it at once.
CommandResult run_command(const Command& command);

/// Searches PATH, unless `name` has a folder in it.
std::optional<std::filesystem::path> find_program(std::string_view name);

}  // namespace strop
