#include "diff/renaming.h"

#include <algorithm>
#include <vector>

namespace strop::diff {
namespace {

std::unordered_set<std::uint64_t> external_identities(std::span<const Code> codes) {
  std::unordered_set<std::uint64_t> identities;
  for (const Code& code : codes) {
    for (const Name& name : code.names) {
      if (name.is_external) identities.insert(name.identity);
    }
  }
  return identities;
}

}  // namespace

void Renaming::pair(std::uint64_t before, std::uint64_t after) {
  if (has_before(before) || has_after(after)) return;
  forward_.emplace(before, after);
  backward_.insert(after);
}

std::uint64_t Renaming::translate(std::uint64_t before) const {
  if (before == 0) return 0;
  const auto found = forward_.find(before);
  return found != forward_.end() ? found->second : ~before;
}

bool Renaming::allows(std::uint64_t before, std::uint64_t after) const {
  return has_before(before) ? translate(before) == after : !has_after(after);
}

Scope::Scope(std::span<const Code> before, std::span<const Code> after) {
  const std::unordered_set<std::uint64_t> later = external_identities(after);
  for (const std::uint64_t identity : external_identities(before)) {
    if (later.contains(identity)) so_far_.pair(identity, identity);
  }
}

Renaming Scope::choose(const Votes& votes) {
  std::vector<std::pair<Votes::key_type, int>> ranking(votes.begin(), votes.end());
  // In a tie, a variable that kept its name wins.
  std::ranges::stable_sort(ranking, std::greater(), [](const auto& entry) {
    return std::pair(entry.second, entry.first.first == entry.first.second);
  });

  Renaming chosen;
  for (const auto& [candidate, count] : ranking) {
    const auto [before, after] = candidate;
    if (chosen.has_before(before) || chosen.has_after(after)) continue;
    const bool is_free = free_.before.contains(before) || free_.after.contains(after);
    if (!is_free && !so_far_.allows(before, after)) continue;
    chosen.pair(before, after);
    if (!is_free) so_far_.pair(before, after);
  }
  return chosen;
}

void Scope::skip_removed(const Code& code) {
  for (const Name& name : code.names) {
    if (!so_far_.has_before(name.identity)) free_.before.insert(name.identity);
  }
}

void Scope::skip_added(const Code& code) {
  for (const Name& name : code.names) {
    if (!so_far_.has_after(name.identity)) free_.after.insert(name.identity);
  }
}

}  // namespace strop::diff
