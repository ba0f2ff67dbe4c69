#include "support/interrupt.h"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

namespace strop {
namespace {

constexpr std::array kInterruptSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> pending_signal = 0;
std::mutex deferral_mutex;
int deferral_count = 0;
std::array<struct sigaction, kInterruptSignals.size()> previous_actions;

thread_local const std::function<bool()>* current_poll = nullptr;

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

InterruptPoll::InterruptPoll(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), outer_(std::exchange(current_poll, &should_stop_)) {}

InterruptPoll::~InterruptPoll() { current_poll = outer_; }

void poll_interrupt() {
  if (current_poll != nullptr && (*current_poll)()) throw Interrupted();
}

}  // namespace strop
