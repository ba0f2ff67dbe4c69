#include "support/os/console.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "support/os/environment.h"

namespace strop::os {
namespace {

constexpr std::array kInterruptSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> pending_signal = 0;
std::array<struct sigaction, kInterruptSignals.size()> previous_actions;

}  // namespace

int run_as_program(const std::function<int()>& program) {
  std::signal(SIGXFSZ, SIG_IGN);
  return program();
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && variable("TERM") != "dumb";
}

void hold_interrupts() {
  struct sigaction defer = {};
  defer.sa_handler = [](int signal) { pending_signal = signal; };
  defer.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kInterruptSignals.size(); ++i) {
    sigaction(kInterruptSignals[i], nullptr, &previous_actions[i]);
    // Under nohup the signal is meant to be ignored.
    if (previous_actions[i].sa_handler != SIG_IGN) sigaction(kInterruptSignals[i], &defer, nullptr);
  }
}

void release_interrupts() {
  for (size_t i = 0; i < kInterruptSignals.size(); ++i) {
    sigaction(kInterruptSignals[i], &previous_actions[i], nullptr);
  }
  if (const int signal = pending_signal.exchange(0); signal != 0) std::raise(signal);
}

bool has_held_interrupt() { return pending_signal != 0; }

}  // namespace strop::os
