#include "support/interrupt.h"

#include <mutex>
#include <utility>

#include "support/os/console.h"

namespace strop {
namespace {

std::mutex deferral_mutex;
int deferral_count = 0;

thread_local const std::function<bool()>* current_poll = nullptr;

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  const std::scoped_lock lock(deferral_mutex);
  if (deferral_count++ == 0) os::hold_interrupts();
}

DeferredInterrupts::~DeferredInterrupts() {
  const std::scoped_lock lock(deferral_mutex);
  if (--deferral_count == 0) os::release_interrupts();
}

bool interrupt_is_pending() { return os::has_held_interrupt(); }

InterruptPoll::InterruptPoll(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), outer_(std::exchange(current_poll, &should_stop_)) {}

InterruptPoll::~InterruptPoll() { current_poll = outer_; }

void poll_interrupt() {
  if (current_poll != nullptr && (*current_poll)()) throw Interrupted();
}

}  // namespace strop
