#include "cpu/providers/crew.h"

#include <chrono>
#include <optional>
#include <system_error>

#include "support/error.h"

namespace strop::cpu {
namespace {

// Steps follow each other sooner than a sleeping thread wakes. Returns false if it gave up. Every
// few microseconds it lets other threads go first, since the one that it waits for may need this
// core.
template <typename Condition>
bool spin_until(Condition condition) {
  constexpr std::chrono::microseconds kPatience(500);
  constexpr int kChecksBetweenYields = 256;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  while (true) {
    for (int check = 0; check < kChecksBetweenYields; ++check) {
      if (condition()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    const auto now = std::chrono::steady_clock::now();
    if (!deadline) deadline = now + kPatience;
    if (now >= *deadline) return false;
    std::this_thread::yield();
  }
}

}  // namespace

Crew::Crew(int count) : shares_(count) {
  try {
    for (int thread = 1; thread < count; ++thread) helpers_.emplace_back(&Crew::help, this, thread);
  } catch (const std::system_error& error) {
    stop();
    fail("cannot start {} threads ({}); ask for fewer", count, error.what());
  }
}

Crew::~Crew() { stop(); }

void Crew::run(size_t tasks, Call call, void* context) {
  call_ = call;
  context_ = context;
  for (size_t thread = 0; thread < shares_.size(); ++thread) {
    shares_[thread].next.store(tasks * thread / shares_.size(), std::memory_order_relaxed);
    shares_[thread].end = tasks * (thread + 1) / shares_.size();
  }
  is_open_ = true;
  announce_job();
  take_tasks(0);

  // A helper counts itself in before it looks at this, so none can slip in unseen.
  is_open_ = false;
  while (!spin_until([&] { return working_ == 0; })) std::this_thread::yield();
}

void Crew::take_tasks(size_t thread) {
  for (size_t i = 0; i < shares_.size(); ++i) {
    Share& share = shares_[(thread + i) % shares_.size()];
    for (size_t task = share.next++; task < share.end; task = share.next++) {
      call_(context_, thread, task);
    }
  }
}

void Crew::help(size_t thread) {
  for (unsigned seen = 0;;) {
    wait_for_job_after(seen);
    seen = job_;
    if (is_stopping_) return;
    ++working_;
    if (is_open_) take_tasks(thread);
    --working_;
  }
}

void Crew::wait_for_job_after(unsigned seen) {
  const auto has_come = [&] { return job_ != seen; };
  if (spin_until(has_come)) return;
  std::unique_lock lock(mutex_);
  ++sleeping_;
  wake_up_.wait(lock, has_come);
  --sleeping_;
}

void Crew::announce_job() {
  ++job_;
  if (sleeping_ == 0) return;
  // Taking the lock makes sure that whoever is about to sleep has done so.
  {
    const std::lock_guard lock(mutex_);
  }
  wake_up_.notify_all();
}

void Crew::stop() {
  is_stopping_ = true;
  announce_job();
  for (std::thread& helper : helpers_) helper.join();
}

}  // namespace strop::cpu
