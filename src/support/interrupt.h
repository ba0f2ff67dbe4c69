#pragma once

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

}  // namespace strop
