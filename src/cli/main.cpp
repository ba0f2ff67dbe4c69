#include <csignal>
#include <cstdio>
#include <new>

#include "cli/command.h"
#include "cli/parser.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/progress.h"
#include "support/text.h"

namespace {

int report_failure(std::string_view message) {
  strop::clear_progress();
  std::fprintf(stderr, "strop: %s\n", strop::printable_lines(message).c_str());
  return strop::cli::kExitError;
}

}  // namespace

int main(int argc, char** argv) {
  // A write past `ulimit -f` then fails like any other, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const std::vector<strop::cli::Command> commands = strop::cli::all_commands();
    const strop::cli::Command* command = strop::cli::parse(commands, argc, argv);
    strop::enable_progress();
    const int status = command != nullptr ? command->run() : strop::cli::kExitSuccess;
    strop::clear_progress();
    return status;
  } catch (const strop::Interrupted&) {
    return 128 + SIGINT;
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory. Use a smaller model or input");
  } catch (const std::exception& error) {
    return report_failure(error.what());
  }
}
