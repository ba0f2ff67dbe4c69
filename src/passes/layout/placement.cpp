#include "passes/layout/placement.h"

#include <algorithm>
#include <set>

namespace strop::passes {
namespace {

using Runs = std::vector<Layout::Run>;

// What every back end transposes, and what the fast ones do.
constexpr size_t kUsualTransposeRank = 4;
constexpr size_t kMaxTransposeRank = 6;

// Splits each run wherever one of `others` begins. Fails if that doesn't divide it evenly.
std::optional<Runs> split_like(const Runs& runs, const Runs& others) {
  std::set<std::int64_t, std::greater<>> cuts;
  for (const Layout::Run& other : others) cuts.insert(other.stride);
  Runs pieces;
  for (Layout::Run rest : runs) {
    for (const std::int64_t cut : cuts) {
      const std::int64_t end = rest.size * rest.stride;
      if (cut <= rest.stride || cut >= end) continue;
      if (cut % rest.stride != 0 || end % cut != 0) return std::nullopt;
      pieces.push_back({end / cut, cut});
      rest.size = cut / rest.stride;
    }
    pieces.push_back(rest);
  }
  return pieces;
}

struct Shuffle {
  Shape shape;
  Axes permutation;
};

std::optional<Shuffle> find_shuffle(const Runs& from, const Runs& to, size_t max_rank) {
  const std::optional<Runs> source = split_like(from, to);
  const std::optional<Runs> target = split_like(to, from);
  if (!source || !target || source->size() > max_rank) return std::nullopt;

  Shuffle shuffle;
  Axes unplaced;
  for (const Layout::Run& run : *source) {
    unplaced.push_back(static_cast<int>(shuffle.shape.size()));
    shuffle.shape.push_back(run.size);
  }
  for (const Layout::Run& run : *target) {
    // Any run of size 1 stands for any other, and there need not be as many on both sides.
    const auto match = std::ranges::find_if(unplaced, [&](int axis) {
      return run.size == 1 ? shuffle.shape[axis] == 1 : (*source)[axis] == run;
    });
    if (match == unplaced.end()) continue;
    shuffle.permutation.push_back(*match);
    unplaced.erase(match);
  }
  shuffle.permutation.insert(shuffle.permutation.begin(), unplaced.begin(), unplaced.end());
  return shuffle;
}

// Prefers a transpose of the dims as they are, which needs no reshape around it.
std::optional<Shuffle> find_shuffle(const Layout& from, const Layout& to, size_t max_rank) {
  std::optional<Shuffle> shuffle = find_shuffle(from.runs(), to.runs(), kUsualTransposeRank);
  return shuffle ? shuffle : find_shuffle(from.merged_runs(), to.merged_runs(), max_rank);
}

}  // namespace

Value& rearrange(const Builder& builder, const Placement& placement, const Layout& wanted) {
  const auto& [stored, layout] = placement;
  if (layout.has_order_of(wanted)) return builder.reshape(*stored, wanted.dims());

  const bool has_plain_end = layout.has_plain_order() || wanted.has_plain_order();
  const std::optional<Shuffle> shuffle =
      find_shuffle(layout, wanted, has_plain_end ? SIZE_MAX : kMaxTransposeRank);
  if (!shuffle) {
    // Every layout is one transpose away from the plain one.
    const Layout plain = Layout::plain(layout.shape());
    return rearrange(builder, {&rearrange(builder, placement, plain), plain}, wanted);
  }
  Value& moved = builder.transpose(builder.reshape(*stored, shuffle->shape), shuffle->permutation);
  return builder.reshape(moved, wanted.dims());
}

}  // namespace strop::passes
