#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

struct pthreadpool;

namespace strop::cpu {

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

  /// For XNNPACK, and only in builds that have it. Null stands for one thread.
  pthreadpool* handle() const;

 private:
  using Call = void (*)(void* body, size_t thread, size_t task);
  struct Workers;

  void distribute(size_t tasks, void* body, Call call);

  int count_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace strop::cpu
