#include "diff/sequence.h"

#include <algorithm>
#include <unordered_set>

namespace strop::diff {
namespace {

using KeySpan = std::span<const std::uint64_t>;

// Myers's greedy search. A path's diagonal is its position in `before` less that in `after`.
class EditSearch {
 public:
  // Ends when both sequences are used up, or at the furthest point that kMaxEdits edits reach.
  EditSearch(KeySpan before, KeySpan after) : before_(before), after_(after) {
    for (int edits = 0; edits <= kMaxEdits && !is_finished(); ++edits) extend_paths(edits);
  }

  Match end() const { return end_.position; }

  // Last first.
  std::vector<Match> matches() const {
    std::vector<Match> found;
    int diagonal = end_.diagonal;
    for (int edits = end_.edits; edits >= 0; --edits) {
      const Edit edit = last_edit(edits, diagonal);
      for (auto x = reach(edits, diagonal) - 1; x >= edit.x; --x) {
        found.push_back({static_cast<size_t>(x), static_cast<size_t>(x - diagonal)});
      }
      diagonal = edit.from_diagonal;
    }
    return found;
  }

 private:
  static constexpr int kMaxEdits = 1000;
  static constexpr std::ptrdiff_t kUnreachable = -1;

  struct Edit {
    int from_diagonal = 0;
    std::ptrdiff_t x = kUnreachable;  // The position in `before` just after it.
  };

  struct PathEnd {
    int edits = 0;
    int diagonal = 0;
    Match position = {};
  };

  bool is_finished() const {
    return end().before == before_.size() && end().after == after_.size();
  }

  std::ptrdiff_t reach(int edits, int diagonal) const {
    return std::abs(diagonal) > edits ? kUnreachable : reaches_[edits][(diagonal + edits) / 2];
  }

  Edit last_edit(int edits, int diagonal) const {
    if (edits == 0) return {0, 0};
    const std::ptrdiff_t above = reach(edits - 1, diagonal + 1);
    const std::ptrdiff_t left = reach(edits - 1, diagonal - 1);
    const bool can_insert = above != kUnreachable && above - diagonal <= std::ssize(after_);
    const bool can_remove = left != kUnreachable && left < std::ssize(before_);
    if (can_insert && (!can_remove || above > left)) return {diagonal + 1, above};
    return can_remove ? Edit{diagonal - 1, left + 1} : Edit{};
  }

  void extend_paths(int edits) {
    reaches_.emplace_back(edits + 1, kUnreachable);
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const std::ptrdiff_t start = last_edit(edits, diagonal).x;
      if (start == kUnreachable) continue;
      size_t x = start;
      size_t y = start - diagonal;
      while (x < before_.size() && y < after_.size() && before_[x] == after_[y]) ++x, ++y;
      reaches_[edits][(diagonal + edits) / 2] = static_cast<std::ptrdiff_t>(x);
      if (x + y > end().before + end().after) end_ = {edits, diagonal, {x, y}};
    }
  }

  KeySpan before_;
  KeySpan after_;
  std::vector<std::vector<std::ptrdiff_t>> reaches_;  // By number of edits, then by diagonal.
  PathEnd end_;
};

// The keys that the other side has too. The rest cannot match, and would only cost edits.
struct Candidates {
  Candidates(const Keys& all, Range range, KeySpan others) {
    const std::unordered_set<std::uint64_t> shared(others.begin(), others.end());
    for (size_t i = range.begin; i < range.end; ++i) {
      if (!shared.contains(all[i])) continue;
      keys.push_back(all[i]);
      positions.push_back(i);
    }
  }

  Keys keys;
  std::vector<size_t> positions;
};

void match_middle(const Candidates& before, const Candidates& after, std::vector<Match>& matches) {
  for (Match done = {}; done.before < before.keys.size() && done.after < after.keys.size();) {
    const EditSearch search(KeySpan(before.keys).subspan(done.before),
                            KeySpan(after.keys).subspan(done.after));
    const std::vector<Match> found = search.matches();
    for (auto match = found.rbegin(); match != found.rend(); ++match) {
      matches.push_back({before.positions[done.before + match->before],
                         after.positions[done.after + match->after]});
    }
    done = {done.before + search.end().before, done.after + search.end().after};
  }
}

}  // namespace

std::vector<Match> common_subsequence(const Keys& before, const Keys& after) {
  const size_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t tail =
      std::mismatch(before.rbegin(), before.rend() - head, after.rbegin(), after.rend() - head)
          .first -
      before.rbegin();
  const Gap middle = {{head, before.size() - tail}, {head, after.size() - tail}};

  std::vector<Match> matches;
  matches.reserve(std::min(before.size(), after.size()));
  for (size_t i = 0; i < head; ++i) matches.push_back({i, i});
  match_middle(Candidates(before, middle.before, middle.after.of(after)),
               Candidates(after, middle.after, middle.before.of(before)), matches);
  for (size_t i = 0; i < tail; ++i)
    matches.push_back({middle.before.end + i, middle.after.end + i});
  return matches;
}

std::vector<Gap> gaps_between(std::span<const Match> matches, size_t before_size,
                              size_t after_size) {
  std::vector<Gap> gaps;
  Match next = {};
  const auto add_gap_before = [&](const Match& match) {
    const Gap gap = {{next.before, match.before}, {next.after, match.after}};
    if (!gap.before.empty() || !gap.after.empty()) gaps.push_back(gap);
    next = {match.before + 1, match.after + 1};
  };
  for (const Match& match : matches) add_gap_before(match);
  add_gap_before({before_size, after_size});
  return gaps;
}

}  // namespace strop::diff
