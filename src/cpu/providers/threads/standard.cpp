// The pool of a build without XNNPACK, which has no pthreadpool.

#include <atomic>
#include <thread>
#include <vector>

#include "cpu/providers/thread_pool.h"

namespace strop::cpu {
namespace {

// Steps follow each other within microseconds, which is sooner than a sleeping thread wakes.
template <typename T>
void wait_for_change(const std::atomic<T>& watched, T old) {
  constexpr int kSpins = 100'000;
  for (int spin = 0; spin < kSpins; ++spin) {
    if (watched != old) return;
  }
  watched.wait(old);
}

}  // namespace

struct ThreadPool::Workers {
  ~Workers() {
    stopping = true;
    start_round();
  }

  void start_round() {
    ++round;
    round.notify_all();
  }

  void take_tasks(size_t thread) {
    for (size_t task = next_task++; task < tasks; task = next_task++) call(body, thread, task);
  }

  void serve(size_t thread) {
    for (unsigned seen = 0;; ++seen) {
      wait_for_change(round, seen);
      if (stopping) return;
      take_tasks(thread);
      --busy;
      busy.notify_one();
    }
  }

  Call call = nullptr;
  void* body = nullptr;
  size_t tasks = 0;
  bool stopping = false;
  std::atomic<size_t> next_task = 0;
  std::atomic<unsigned> round = 0;
  std::atomic<int> busy = 0;
  std::vector<std::jthread> threads;
};

ThreadPool::ThreadPool(int count) : count_(count), workers_(std::make_unique<Workers>()) {
  for (int thread = 1; thread < count; ++thread) {
    workers_->threads.emplace_back(&Workers::serve, workers_.get(), thread);
  }
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::distribute(size_t tasks, void* body, Call call) {
  Workers& workers = *workers_;
  workers.call = call;
  workers.body = body;
  workers.tasks = tasks;
  workers.next_task = 0;
  workers.busy = count_ - 1;
  workers.start_round();
  workers.take_tasks(0);
  for (int busy = workers.busy; busy != 0; busy = workers.busy) wait_for_change(workers.busy, busy);
}

}  // namespace strop::cpu
