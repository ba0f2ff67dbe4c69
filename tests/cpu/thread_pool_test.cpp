#include "cpu/providers/thread_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace strop::test {
namespace {

void expect_each_task_once(cpu::ThreadPool& threads, int jobs) {
  for (int job = 0; job < jobs; ++job) {
    std::vector<int> counts(job % 11);
    threads.for_each(std::ssize(counts), [&](std::int64_t task, int thread) {
      counts[task] += thread < threads.count() ? 1 : 100;
    });
    ASSERT_EQ(counts, std::vector<int>(counts.size(), 1));
  }
}

TEST(ThreadPool, RunsEachTaskOnceInJobAfterJob) {
  cpu::ThreadPool threads(3);
  expect_each_task_once(threads, 20'000);
}

TEST(ThreadPool, WakesHelpersThatHaveGoneToSleep) {
  cpu::ThreadPool threads(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  // Neither task can end until both have begun.
  std::atomic<int> begun = 0;
  std::atomic<int> thread_sum = 0;
  threads.for_each(2, [&](std::int64_t /*task*/, int thread) {
    thread_sum += thread;
    for (++begun; begun < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(thread_sum, 1);
}

TEST(ThreadPool, LeavesASmallStepToTheCallingThread) {
  cpu::ThreadPool threads(2);
  EXPECT_EQ(threads.for_step(500).count(), 1);
  EXPECT_EQ(&threads.for_step(50'000), &threads);
}

// How many of 10,000 runs use the helpers, if they take these times with them and without.
int shared_runs(cpu::SharingJudge& judge, int shared_microseconds, int lone_microseconds) {
  int shared = 0;
  for (int run = 0; run < 10'000; ++run) {
    shared += judge.shares() ? 1 : 0;
    const int stall = run % 7 == 0 ? 100 : 0;
    judge.record(std::chrono::microseconds(
        stall + (judge.shares() ? shared_microseconds : lone_microseconds)));
  }
  return shared;
}

TEST(SharingJudge, KeepsToTheFasterWayAsThatChanges) {
  cpu::SharingJudge judge;
  EXPECT_GT(shared_runs(judge, 20, 30), 9'700);
  EXPECT_LT(shared_runs(judge, 32, 30), 700);
  EXPECT_GT(shared_runs(judge, 28, 30), 9'300);
}

TEST(SharingJudge, SoonRecoversFromAHiccup) {
  using std::chrono::microseconds;
  cpu::SharingJudge judge;
  shared_runs(judge, 500, 900);
  // The helpers are slow for as long as it takes to give them up.
  for (int alone = 0; alone < 10;) {
    alone = judge.shares() ? 0 : alone + 1;
    judge.record(microseconds(judge.shares() ? 1000 : 900));
  }
  int shared = 0;
  for (int run = 0; run < 100; ++run) {
    shared += judge.shares() ? 1 : 0;
    judge.record(microseconds(judge.shares() ? 500 : 900));
  }
  EXPECT_GT(shared, 70);
}

#if STROP_XNNPACK
TEST(ThreadPool, KeepsWorkingOnceItIsXnnpacks) {
  cpu::ThreadPool threads(2);
  ASSERT_NE(threads.as_pthreadpool(), nullptr);
  EXPECT_EQ(threads.as_pthreadpool(), threads.as_pthreadpool());
  expect_each_task_once(threads, 11);
}
#endif

}  // namespace
}  // namespace strop::test
