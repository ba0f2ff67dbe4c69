#include "support/os/console.h"

#include <fcntl.h>
#include <io.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "support/os/environment.h"
#include "support/os/windows/win32.h"

namespace strop::os {
namespace {

// The console outlives the program, so it gets its settings back.
class ConsoleSettings {
 public:
  ConsoleSettings() {
    SetConsoleOutputCP(CP_UTF8);
    for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
      const HANDLE handle = GetStdHandle(stream);
      DWORD mode = 0;
      if (!GetConsoleMode(handle, &mode)) continue;
      modes_.emplace(modes_.begin(), handle, mode);
      SetConsoleMode(handle, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
  }
  ConsoleSettings(const ConsoleSettings&) = delete;
  ConsoleSettings& operator=(const ConsoleSettings&) = delete;
  ~ConsoleSettings() {
    std::fflush(nullptr);
    for (const auto& [handle, mode] : modes_) SetConsoleMode(handle, mode);
    SetConsoleOutputCP(code_page_);
  }

 private:
  UINT code_page_ = GetConsoleOutputCP();
  std::vector<std::pair<HANDLE, DWORD>> modes_;
};

struct HeldInterrupts {
  std::mutex mutex;
  std::condition_variable released;
  bool is_holding = false;
  bool has_come = false;
} held;

// Windows calls this on a thread of its own, and afterwards the next handler: Python's, or the one
// that ends the process. So an interrupt is held by not returning.
BOOL WINAPI hold_interrupt(DWORD /*kind*/) {
  constexpr auto kPatience = std::chrono::seconds(30);
  std::unique_lock lock(held.mutex);
  held.has_come = held.is_holding;
  held.released.wait_for(lock, kPatience, [] { return !held.has_come; });
  return FALSE;
}

}  // namespace

int run_as_program(const std::function<int()>& program) {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  const ConsoleSettings settings;
  return program();
}

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(_fileno(stream)), &mode) &&
         (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0 && variable("TERM") != "dumb";
}

void hold_interrupts() {
  SetConsoleCtrlHandler(hold_interrupt, TRUE);
  const std::scoped_lock lock(held.mutex);
  held.is_holding = true;
}

void release_interrupts() {
  constexpr DWORD kTimeToEndMs = 100;
  std::unique_lock lock(held.mutex);
  held.is_holding = false;
  const bool had_come = std::exchange(held.has_come, false);
  lock.unlock();
  held.released.notify_all();
  // The next handler must not end the process in the middle of later work.
  if (had_come) Sleep(kTimeToEndMs);
  SetConsoleCtrlHandler(hold_interrupt, FALSE);
}

bool has_held_interrupt() {
  const std::scoped_lock lock(held.mutex);
  return held.has_come;
}

}  // namespace strop::os
