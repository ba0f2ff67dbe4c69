#include <numeric>
#include <unordered_map>

#include "formats/lowering/indexing.h"
#include "ir/allowance.h"
#include "support/error.h"

namespace strop::formats {
namespace {

std::vector<std::int64_t> positions_up_to(std::int64_t count) {
  Allowance::spend(count * size_of(DType::Int64));
  std::vector<std::int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Shape coordinates_of(std::int64_t position, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    coordinates[axis] = position % shape[axis];
  }
  return coordinates;
}

// The block of neighbouring elements that `positions` walk through in row-major order, if any.
std::optional<Slice> block_of(std::span<const std::int64_t> positions, const Shape& shape) {
  const Shape first = coordinates_of(positions.front(), shape);
  Shape sizes = coordinates_of(positions.back(), shape);
  Slice block;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    sizes[axis] -= first[axis] - 1;
    if (sizes[axis] <= 0) return std::nullopt;
    block.ranges.push_back({first[axis], sizes[axis]});
  }
  if (element_count(sizes) != std::ssize(positions)) return std::nullopt;

  const Shape strides = strides_of(shape);
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    std::int64_t expected = positions.front();
    std::int64_t rest = i;
    for (size_t axis = shape.size(); axis-- > 0; rest /= sizes[axis]) {
      expected += rest % sizes[axis] * strides[axis];
    }
    if (positions[i] != expected) return std::nullopt;
  }
  return block;
}

Term replace_from_axis(Term x, const Slice& slice, Term updates, int axis) {
  if (axis == x.rank()) return updates;
  const auto [start, count, step] = slice.ranges[axis];
  const Term part = replace_from_axis(x.slice(axis, start, count, step), slice, updates, axis + 1);
  const std::int64_t size = x.size(axis);

  // Slices and concatenations are plain copies, and every target has them.
  if (step == 1 || count == 1) {
    return concat(
        {x.slice(axis, 0, start), part, x.slice(axis, start + count, size - start - count)}, axis);
  }
  std::vector<std::int64_t> sources = positions_up_to(size);
  for (std::int64_t i = 0; i < count; ++i) sources[start + i * step] = size + i;
  return concat({x, part}, axis).gather(axis, sources);
}

}  // namespace

Term replace_slice(Term x, const Slice& slice, Term updates) {
  Shape sizes;
  for (const Slice::Range& range : slice.ranges) sizes.push_back(range.size);
  return replace_from_axis(x, slice, updates.reshape(sizes), 0);
}

Term scatter(Term x, std::span<const std::int64_t> positions, Term updates) {
  require(std::ssize(positions) == updates.elements(), "it writes {} elements to {} places",
          updates.elements(), positions.size());
  if (positions.empty()) return x;
  if (const auto block = block_of(positions, x.shape())) return replace_slice(x, *block, updates);

  std::vector<std::int64_t> sources = positions_up_to(x.elements());
  std::int64_t next_update = x.elements();
  for (const std::int64_t position : positions) sources.at(position) = next_update++;
  return concat({x.flatten(), updates.flatten()}, 0).gather(0, sources).reshape(x.shape());
}

Term scatter_into(Term x, std::span<const std::int64_t> positions, Term updates,
                  Binary::Kind kind) {
  require(std::ssize(positions) == updates.elements(), "it writes {} elements to {} places",
          updates.elements(), positions.size());
  // No position comes twice in a round, so that each round is a plain scatter.
  struct Round {
    Shape positions;
    Shape updates;
  };
  std::vector<Round> rounds;
  std::unordered_map<std::int64_t, size_t> visits;
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    const size_t round = visits[positions[i]]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].positions.push_back(positions[i]);
    rounds[round].updates.push_back(i);
  }
  for (const Round& round : rounds) {
    const Term old = x.flatten().gather(0, round.positions);
    x = scatter(x, round.positions, old.apply(kind, updates.flatten().gather(0, round.updates)));
  }
  return x;
}

}  // namespace strop::formats
