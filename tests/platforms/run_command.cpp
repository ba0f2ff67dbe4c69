// A Windows program for test_windows.py, which reaches support's child processes as strop does.
//
//   echo WORD...            prints its arguments, its folder's name and the variable GREETING
//   direct|shell WORD...    starts a copy of itself to echo the words, in the folder "là"
//   sleep                   writes the file "survived" after 3 seconds
//   timeout                 gives a shell that starts such a sleeper 1 second
//   interrupt               says "ready" and awaits Ctrl-C, with a temporary folder and a sleeper
//   hold FILE               says "ready" and keeps the file open until its input ends
//   temporary               likewise keeps a temporary folder

#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "support/error.h"
#include "support/os/child.h"
#include "support/os/console.h"
#include "support/os/environment.h"
#include "support/os/windows/win32.h"
#include "support/output.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace strop {
namespace {

std::vector<std::string> through_shell(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), os::quote_for_shell);
  return os::shell_arguments(join(words, " "));
}

void say_ready() {
  std::puts("ready");
  std::fflush(stdout);
}

int await_end_of_input() {
  say_ready();
  return std::getchar() == EOF ? 0 : 1;
}

int await_interrupt(const std::string& self) {
  try {
    const TemporaryDirectory folder(".");
    run_command({.arguments = {self, "sleep"}, .while_running = say_ready});
    return 0;
  } catch (const Interrupted&) {
    return 130;
  }
}

int run(std::vector<std::string> words) {
  const std::string mode = std::exchange(words.at(1), "echo");
  const std::string self = std::filesystem::absolute(words[0]).string();
  if (mode == "echo") {
    fmt::print("{}\n{}\n{}\n", fmt::join(std::span(words).subspan(2), "\n"),
               std::filesystem::current_path().filename().string(), *os::variable("GREETING"));
    return 7;
  }
  if (mode == "sleep") {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    write_file("survived", "");
    return 0;
  }
  if (mode == "timeout") {
    return run_command({.arguments = through_shell({self, "sleep"}), .timeout_seconds = 1})
        .timed_out;
  }
  if (mode == "interrupt") return await_interrupt(self);
  if (mode == "hold") {
    // As most programs do, this lets nobody remove the file.
    const os::Handle file =
        os::own(CreateFileW(os::to_utf16(words.at(2)).c_str(), GENERIC_READ, FILE_SHARE_READ,
                            nullptr, OPEN_EXISTING, 0, nullptr));
    return await_end_of_input();
  }
  if (mode == "temporary") {
    const TemporaryDirectory folder(".");
    return await_end_of_input();
  }
  const CommandResult result =
      run_command({.arguments = mode == "shell" ? through_shell(words) : words,
                   .directory = "là",
                   .environment = {{"GREETING", "grüß 🙂"}}});
  fmt::print("{}{}", result.output, result.errors);
  return result.exit_code;
}

}  // namespace
}  // namespace strop

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> words(argc);
  std::ranges::transform(argv, argv + argc, words.begin(),
                         [](const wchar_t* word) { return strop::os::to_utf8(word); });
  try {
    return strop::os::run_as_program([&] { return strop::run(words); });
  } catch (const strop::Error& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
