#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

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

  /// Calls `body(task, thread)` for each task from 0 to `tasks`, and waits for them all.
  /// Neighbouring tasks tend to go to one thread. `body` must not throw.
  template <typename Body>
  void for_each(std::int64_t tasks, Body body) {
    if (count_ == 1 || tasks == 1) {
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
  std::unique_ptr<Crew> crew_;
  std::shared_ptr<pthreadpool> pthreadpool_;
};

}  // namespace strop::cpu
