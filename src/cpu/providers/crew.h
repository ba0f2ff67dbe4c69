#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace strop::cpu {

/// Threads that help the calling one, which never waits for a helper to turn up. So on a busy
/// machine the work goes at the pace of one thread, instead of stalling at every step.
class Crew {
 public:
  using Call = void (*)(void* context, size_t thread, size_t task);

  /// `count` includes the calling thread.
  explicit Crew(int count);
  ~Crew();

  /// Each thread starts on its own share of the tasks, and then takes what is left of the others'.
  void run(size_t tasks, Call call, void* context);

 private:
  struct alignas(64) Share {
    std::atomic<size_t> next = 0;
    size_t end = 0;
  };

  void take_tasks(size_t thread);
  void help(size_t thread);
  void wait_for_job_after(unsigned seen);
  void announce_job();
  void stop();

  std::vector<Share> shares_;
  Call call_ = nullptr;
  void* context_ = nullptr;

  std::atomic<unsigned> job_ = 0;
  std::atomic<bool> is_open_ = false;  ///< Whether a helper may still join the job.
  std::atomic<int> working_ = 0;
  std::atomic<int> sleeping_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_up_;
  std::vector<std::thread> helpers_;
};

}  // namespace strop::cpu
