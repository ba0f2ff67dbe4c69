#include "support/interrupt.h"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace strop {
namespace {

constexpr std::array kInterruptSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> pending_signal = 0;
std::mutex deferral_mutex;
int deferral_count = 0;
std::array<struct sigaction, kInterruptSignals.size()> previous_actions;

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  const std::scoped_lock lock(deferral_mutex);
  if (deferral_count++ > 0) return;

  struct sigaction defer = {};
  defer.sa_handler = [](int signal) { pending_signal = signal; };
  defer.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kInterruptSignals.size(); ++i) {
    sigaction(kInterruptSignals[i], nullptr, &previous_actions[i]);
    // Under nohup the signal is meant to be ignored.
    if (previous_actions[i].sa_handler != SIG_IGN) sigaction(kInterruptSignals[i], &defer, nullptr);
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  const std::scoped_lock lock(deferral_mutex);
  if (--deferral_count > 0) return;

  for (size_t i = 0; i < kInterruptSignals.size(); ++i) {
    sigaction(kInterruptSignals[i], &previous_actions[i], nullptr);
  }
  if (const int signal = pending_signal.exchange(0); signal != 0) std::raise(signal);
}

bool interrupt_is_pending() { return pending_signal != 0; }

}  // namespace strop
