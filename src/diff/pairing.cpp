#include "diff/pairing.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace strop::diff {
namespace {

// How far ahead the search for the best pairs looks, so that its time is linear.
constexpr size_t kPairingWindow = 256;

// Makes two unlike items in the same place one change, rather than a removal and an addition.
constexpr double kPairingBonus = 0.01;

class Partners {
 public:
  Partners(size_t before_size, size_t after_size) : of_{Slots(before_size), Slots(after_size)} {}

  void add(Match match) {
    of_.before[match.before] = match.after;
    of_.after[match.after] = match.before;
  }

  Sides<std::vector<size_t>> unpaired_in(const Gap& gap) const {
    return {unpaired(of_.before, gap.before), unpaired(of_.after, gap.after)};
  }

  std::vector<Pairing> in_order() const {
    std::vector<Pairing> pairings;
    size_t next = 0;
    const auto add_removed_until = [&](size_t end) {
      for (; next < end; ++next) {
        if (!of_.before[next]) pairings.push_back({next, std::nullopt});
      }
    };
    for (size_t after = 0; after < of_.after.size(); ++after) {
      add_removed_until(of_.after[after].value_or(0));
      pairings.push_back({of_.after[after], after});
    }
    add_removed_until(of_.before.size());
    return pairings;
  }

 private:
  using Slots = std::vector<std::optional<size_t>>;

  static std::vector<size_t> unpaired(const Slots& slots, Range range) {
    std::vector<size_t> positions;
    for (size_t i = range.begin; i < range.end; ++i) {
      if (!slots[i]) positions.push_back(i);
    }
    return positions;
  }

  Sides<Slots> of_;
};

void pair_moved(const Keys& before, const Keys& after, Partners& partners) {
  const auto unpaired = partners.unpaired_in({{0, before.size()}, {0, after.size()}});
  std::unordered_map<std::uint64_t, std::deque<size_t>> waiting;
  for (const size_t position : unpaired.before) waiting[before[position]].push_back(position);
  for (const size_t position : unpaired.after) {
    const auto found = waiting.find(after[position]);
    if (found == waiting.end() || found->second.empty()) continue;
    partners.add({found->second.front(), position});
    found->second.pop_front();
  }
}

// Finds the pairs, in order, whose likeness sums highest within the window at the front of both
// lists. Takes those in the window's first half, and returns how many items that used.
Match pair_window(std::span<const size_t> before, std::span<const size_t> after,
                  const Likeness& likeness, Partners& partners) {
  const size_t rows = std::min(before.size(), kPairingWindow);
  const size_t columns = std::min(after.size(), kPairingWindow);
  std::vector<std::vector<double>> best(rows + 1, std::vector<double>(columns + 1));
  const auto best_if_paired = [&](size_t row, size_t column) {
    return likeness({before[row], after[column]}) + kPairingBonus + best[row + 1][column + 1];
  };
  for (size_t row = rows; row-- > 0;) {
    for (size_t column = columns; column-- > 0;) {
      best[row][column] =
          std::max({best_if_paired(row, column), best[row + 1][column], best[row][column + 1]});
    }
  }

  size_t row = 0;
  size_t column = 0;
  while (row < rows && column < columns && std::max(row, column) < kPairingWindow / 2) {
    if (best_if_paired(row, column) >= std::max(best[row + 1][column], best[row][column + 1])) {
      partners.add({before[row++], after[column++]});
    } else if (best[row + 1][column] >= best[row][column + 1]) {
      ++row;
    } else {
      ++column;
    }
  }
  return {row, column};
}

void pair_alike(const Gap& gap, const Likeness& likeness, Partners& partners) {
  const auto unpaired = partners.unpaired_in(gap);
  std::span<const size_t> before = unpaired.before;
  std::span<const size_t> after = unpaired.after;
  while (!before.empty() && !after.empty()) {
    const Match used = pair_window(before, after, likeness, partners);
    before = before.subspan(used.before);
    after = after.subspan(used.after);
  }
}

}  // namespace

std::vector<Pairing> pair_items(const Keys& before, const Keys& after, const Likeness& likeness,
                                Order order) {
  Partners partners(before.size(), after.size());
  const std::vector<Match> matches = common_subsequence(before, after);
  for (const Match& match : matches) partners.add(match);
  if (order == Order::Free) pair_moved(before, after, partners);
  for (const Gap& gap : gaps_between(matches, before.size(), after.size())) {
    pair_alike(gap, likeness, partners);
  }
  return partners.in_order();
}

}  // namespace strop::diff
