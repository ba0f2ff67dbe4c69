#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace strop::diff {

/// Something that each of the two sides has.
template <typename T>
struct Sides {
  T before;
  T after;
};

struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }

  template <typename T>
  std::span<const T> of(const std::vector<T>& items) const {
    return std::span(items).subspan(begin, size());
  }
};

using Keys = std::vector<std::uint64_t>;
using Match = Sides<size_t>;

/// A stretch of one sequence and the stretch of the other that replaces it. One may be empty.
using Gap = Sides<Range>;

/// The positions of equal keys, rising on both sides. It is a longest such list unless that takes
/// many hundreds of edits; past that it is a good one, so that time stays linear.
std::vector<Match> common_subsequence(const Keys& before, const Keys& after);

/// What `matches` leaves out of sequences of these sizes.
std::vector<Gap> gaps_between(std::span<const Match> matches, size_t before_size,
                              size_t after_size);

}  // namespace strop::diff
