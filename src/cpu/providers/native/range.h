#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/providers/thread_pool.h"

namespace strop::cpu::native {

/// From `begin` up to, but not including, `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }

  /// One of `count` nearly equal parts.
  Range part(std::int64_t index, std::int64_t count) const {
    return {begin + size() * index / count, begin + size() * (index + 1) / count};
  }

  /// Its size is not positive if they do not meet.
  Range within(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// Calls `body(range)` on parts of `items` that cover them all. `cost` is the number of elements
/// that each item touches: below some thousands in all, waking a thread takes longer than the work.
template <typename Body>
void share_out(ThreadPool& threads, std::int64_t items, std::int64_t cost, Body body) {
  constexpr std::int64_t kElementsPerTask = 8192;
  constexpr std::int64_t kTasksPerThread = 4;
  const std::int64_t most = threads.count() == 1 ? 1 : kTasksPerThread * threads.count();
  const std::int64_t tasks =
      std::clamp<std::int64_t>(items * cost / kElementsPerTask, 1, std::min(items, most));
  threads.for_each(
      tasks, [&](std::int64_t task, int /*thread*/) { body(Range{0, items}.part(task, tasks)); });
}

}  // namespace strop::cpu::native
