#include "memory/planner.h"

#include <algorithm>
#include <numeric>

#include "support/arithmetic.h"

namespace strop::memory {
namespace {

// For each request, the others that are needed at some same step.
std::vector<std::vector<int>> find_conflicts(std::span<const Request> requests,
                                             std::span<const int> by_first_step) {
  std::vector<std::vector<int>> conflicts(requests.size());
  std::vector<int> live;
  for (const int index : by_first_step) {
    std::erase_if(live, [&](int other) { return requests[other].last < requests[index].first; });
    for (const int other : live) conflicts[other].push_back(index);
    conflicts[index] = live;
    live.push_back(index);
  }
  return conflicts;
}

// Gives each block in turn the lowest offset that is free during its life.
Layout place_in_order(std::span<const Request> requests, std::span<const int> order,
                      const std::vector<std::vector<int>>& conflicts, std::int64_t alignment) {
  constexpr std::int64_t kUnplaced = -1;
  Layout layout = {std::vector<std::int64_t>(requests.size(), kUnplaced)};
  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  for (const int index : order) {
    taken.clear();
    for (const int other : conflicts[index]) {
      const std::int64_t start = layout.offsets[other];
      if (start != kUnplaced) taken.emplace_back(start, start + requests[other].bytes);
    }
    std::ranges::sort(taken);

    std::int64_t offset = 0;
    for (const auto& [start, end] : taken) {
      if (offset + requests[index].bytes <= start) break;
      offset = std::max(offset, round_up(end, alignment));
    }
    layout.offsets[index] = offset;
    layout.bytes = std::max(layout.bytes, round_up(offset + requests[index].bytes, alignment));
  }
  return layout;
}

}  // namespace

// No one greedy order wins on every graph, so try three and keep the smallest arena.
Layout plan(std::span<const Request> requests, std::int64_t alignment) {
  const auto ordered_by = [&](auto key) {
    std::vector<int> order(requests.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    return order;
  };
  const std::vector<int> earliest = ordered_by([&](int i) { return requests[i].first; });
  const std::vector<int> largest = ordered_by([&](int i) { return -requests[i].bytes; });
  const std::vector<int> most_area = ordered_by(
      [&](int i) { return -requests[i].bytes * (requests[i].last - requests[i].first + 1); });

  const auto conflicts = find_conflicts(requests, earliest);
  Layout best = place_in_order(requests, largest, conflicts, alignment);
  for (const auto* order : {&most_area, &earliest}) {
    Layout layout = place_in_order(requests, *order, conflicts, alignment);
    if (layout.bytes < best.bytes) best = std::move(layout);
  }
  return best;
}

}  // namespace strop::memory
