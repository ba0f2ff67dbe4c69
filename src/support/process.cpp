#include "support/process.h"

#include <chrono>

#include "support/error.h"
#include "support/interrupt.h"
#include "support/os/child.h"
#include "support/text.h"

namespace strop {
namespace {

// Hands over what the command asks for. A line waits until it is whole, or the stream has ended.
void pass_on(std::string& output, const Command& command, bool is_at_end) {
  if (command.on_output && !output.empty()) {
    command.on_output(output);
    output.clear();
  }
  if (!command.on_output_line) return;
  const size_t end = is_at_end ? output.size() : output.rfind('\n') + 1;
  for (const std::string_view line : lines_of({output.data(), end})) {
    command.on_output_line(std::string(line));
  }
  output.erase(0, end);
}

}  // namespace

CommandResult run_command(const Command& command) {
  const std::string& name = command.arguments.at(0);
  const bool is_path = std::filesystem::path(name).has_parent_path();
  const auto program = find_program(is_path ? (command.directory / name).string() : name);
  require(program.has_value(), "{}: no such program. Install it, or add its folder to PATH", name);

  const DeferredInterrupts end_child_first;
  os::Child child(*program, command);
  CommandResult result;
  const auto start = std::chrono::steady_clock::now();
  while (!child.has_exited() && !result.timed_out) {
    if (interrupt_is_pending()) throw Interrupted();
    child.wait_briefly();
    child.read_some(result.output, result.errors);
    pass_on(result.output, command, /*is_at_end=*/false);
    if (command.while_running) command.while_running();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    result.timed_out = command.timeout_seconds && elapsed.count() > *command.timeout_seconds;
  }
  result.exit_code = child.finish();
  while (child.read_some(result.output, result.errors)) continue;
  pass_on(result.output, command, /*is_at_end=*/true);
  return result;
}

std::optional<std::filesystem::path> find_program(std::string_view name) {
  using std::filesystem::path;
  const path file = name;
  for (const path& folder : file.has_parent_path() ? std::vector<path>(1) : os::program_folders()) {
    if (const std::optional<path> program = os::program_at(folder / file))
      return absolute(*program);
  }
  return std::nullopt;
}

}  // namespace strop
