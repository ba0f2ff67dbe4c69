#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "cpu/providers/sharing_judge.h"

struct pthreadpool;

namespace strop::cpu {

class Crew;

/// The threads that all providers share. The calling thread is one of them, number 0.
class ThreadPool {
 public:
  explicit ThreadPool(int count);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int count() const { return count_; }

  /// This pool if a step of that estimated cost may gain from it, or else one of the calling thread
  /// alone. Call it once for each step of a run.
  ThreadPool& for_step(double cost_ns);

  /// Calls `steps`, which is one whole run. A short one goes without the helpers for as long as it
  /// is faster so.
  template <typename Steps>
  void run_judged(Steps steps) {
    constexpr double kNsThatSurelyGain = 1e6;
    if (shared_ns_ == 0 || shared_ns_ >= kNsThatSurelyGain) return steps();
    is_resting_ = !judge_.shares();
    const auto start = std::chrono::steady_clock::now();
    steps();
    judge_.record(std::chrono::steady_clock::now() - start);
    is_resting_ = false;
  }

  /// Calls `body(task, thread)` for each task from 0 to `tasks`, and waits for them all.
  /// Neighbouring tasks tend to go to one thread. `body` must not throw.
  template <typename Body>
  void for_each(std::int64_t tasks, Body body) {
    if (count_ == 1 || tasks == 1 || is_resting_) {
      for (std::int64_t task = 0; task < tasks; ++task) body(task, 0);
      return;
    }
    distribute(tasks, &body, [](void* erased, size_t thread, size_t task) {
      (*static_cast<Body*>(erased))(static_cast<std::int64_t>(task), static_cast<int>(thread));
    });
  }

  /// XNNPACK runs only on a pthreadpool, so from this call on, that is what everyone shares. Null
  /// stands for one thread. Only in builds with XNNPACK.
  pthreadpool* as_pthreadpool();

 private:
  using Call = void (*)(void* body, size_t thread, size_t task);

  void distribute(size_t tasks, void* body, Call call);

  int count_;
  double shared_ns_ = 0;  ///< The cost of the steps that use the pool.
  SharingJudge judge_;
  bool is_resting_ = false;
  std::unique_ptr<Crew> crew_;
  std::shared_ptr<pthreadpool> pthreadpool_;
};

}  // namespace strop::cpu
