#include "cpu/providers/thread_pool.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/crew.h"
#include "support/error.h"

#if STROP_XNNPACK
#include <pthreadpool.h>
#endif

namespace strop::cpu {

ThreadPool::ThreadPool(int count) : count_(count) {
  if (count > 1) crew_ = std::make_unique<Crew>(count);
}

ThreadPool::~ThreadPool() = default;

ThreadPool& ThreadPool::for_step(double cost_ns) {
  static ThreadPool alone(1);
  if (threads_worth_using(cost_ns, count_) == 1) return alone;
  shared_ns_ += cost_ns;
  return *this;
}

#if STROP_XNNPACK
pthreadpool* ThreadPool::as_pthreadpool() {
  if (crew_ != nullptr) {
    pthreadpool_t pool = pthreadpool_create(count_);
    require(pool != nullptr, "cannot start {} threads; ask for fewer", count_);
    pthreadpool_.reset(pool, pthreadpool_destroy);
    crew_.reset();
  }
  return pthreadpool_.get();
}
#endif

void ThreadPool::distribute(size_t tasks, void* body, Call call) {
#if STROP_XNNPACK
  if (pthreadpool_ != nullptr) {
    pthreadpool_parallelize_1d_with_thread(pthreadpool_.get(), call, body, tasks, /*flags=*/0);
    return;
  }
#endif
  crew_->run(tasks, call, body);
}

}  // namespace strop::cpu
