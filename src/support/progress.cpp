#include "support/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "support/interrupt.h"
#include "support/os/console.h"
#include "support/os/environment.h"
#include "support/text.h"

namespace strop {
namespace {

std::atomic<bool> progress_enabled = false;

void write_status(std::string_view activity) {
  // Wrapping is off while the line is written, so a long one can still be erased.
  if (progress_enabled) fmt::print(stderr, "\r\x1b[K\x1b[?7l{}\x1b[?7h", printable(activity));
}

}  // namespace

bool wants_colour(std::FILE* stream) {
  return os::is_terminal(stream) && os::variable("NO_COLOR").value_or("").empty();
}

void enable_progress() { progress_enabled = os::is_terminal(stderr); }

void show_progress(std::string_view activity) {
  poll_interrupt();
  write_status(activity);
}

void show_progress(std::string_view activity, size_t done, size_t total) {
  constexpr size_t kWidth = 20;
  const size_t filled = total == 0 ? 0 : std::min(done, total) * kWidth / total;
  show_progress(fmt::format("[{:<{}}] {}", std::string(filled, '#'), kWidth, activity));
}

void clear_progress() { write_status(""); }

}  // namespace strop
