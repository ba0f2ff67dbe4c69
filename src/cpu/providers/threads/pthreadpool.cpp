#include <pthreadpool.h>

#include "cpu/providers/thread_pool.h"
#include "support/error.h"

namespace strop::cpu {

struct ThreadPool::Workers {
  ~Workers() { pthreadpool_destroy(pool); }

  pthreadpool_t pool = nullptr;
};

ThreadPool::ThreadPool(int count) : count_(count), workers_(std::make_unique<Workers>()) {
  if (count == 1) return;
  workers_->pool = pthreadpool_create(count);
  require(workers_->pool != nullptr, "cannot start {} threads; ask for fewer", count);
}

ThreadPool::~ThreadPool() = default;

pthreadpool* ThreadPool::handle() const { return workers_->pool; }

void ThreadPool::distribute(size_t tasks, void* body, Call call) {
  pthreadpool_parallelize_1d_with_thread(workers_->pool, call, body, tasks, /*flags=*/0);
}

}  // namespace strop::cpu
