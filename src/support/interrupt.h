#pragma once

#include <functional>

namespace strop {

/// Thrown to unwind after Ctrl-C. Not an `Error`, so that nothing handles it by mistake.
struct Interrupted {};

/// While one of these lives, SIGINT, SIGTERM and SIGHUP only set a flag, so that destructors can
/// clean up. When the last one goes, the signal is raised again and takes its usual course.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  ~DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
};

bool interrupt_is_pending();

/// For a host program that handles signals itself: while one of these lives, `poll_interrupt` on
/// its thread throws `Interrupted` if `should_stop` says so.
class InterruptPoll {
 public:
  explicit InterruptPoll(std::function<bool()> should_stop);
  ~InterruptPoll();
  InterruptPoll(const InterruptPoll&) = delete;
  InterruptPoll& operator=(const InterruptPoll&) = delete;

 private:
  std::function<bool()> should_stop_;
  const std::function<bool()>* outer_;
};

/// Long jobs call this between their steps. Showing progress does it for them.
void poll_interrupt();

}  // namespace strop
