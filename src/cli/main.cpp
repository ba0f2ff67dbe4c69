#include "cli/main.h"

#include <csignal>
#include <cstdio>
#include <new>

#include "cli/command.h"
#include "cli/parser.h"
#include "driver/model.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/os/console.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::cli {
namespace {

int report_failure(std::string_view message, int status = kExitError) {
  clear_progress();
  std::fprintf(stderr, "strop: %s\n", printable_lines(message).c_str());
  return status;
}

int run_command_line(int argc, const char* const* argv) {
  try {
    const std::vector<Command> commands = all_commands();
    const Command* command = parse(commands, argc, argv);
    enable_progress();
    const int status = command != nullptr ? command->run() : kExitSuccess;
    clear_progress();
    return status;
  } catch (const Interrupted&) {
    return 128 + SIGINT;
  } catch (const driver::TooInaccurate& finding) {
    return report_failure(finding.what(), kExitDifference);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory. Use a smaller model or input");
  } catch (const std::exception& error) {
    return report_failure(error.what());
  }
}

}  // namespace

int main(int argc, const char* const* argv) {
  return os::run_as_program([&] { return run_command_line(argc, argv); });
}

}  // namespace strop::cli
