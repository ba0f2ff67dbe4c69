#include <numeric>

#include "formats/lowering/indexing.h"
#include "ir/allowance.h"
#include "support/error.h"

namespace strop::formats {
namespace {

/// A block of neighbouring elements.
struct Box {
  Shape start;
  Shape sizes;
};

Shape coordinates_of(std::int64_t position, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    coordinates[axis] = position % shape[axis];
  }
  return coordinates;
}

// The box that `positions` walk through in row-major order, if there is one.
std::optional<Box> box_of(std::span<const std::int64_t> positions, const Shape& shape) {
  Box box = {coordinates_of(positions.front(), shape), coordinates_of(positions.back(), shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    box.sizes[axis] -= box.start[axis] - 1;
    if (box.sizes[axis] <= 0) return std::nullopt;
  }
  if (element_count(box.sizes) != std::ssize(positions)) return std::nullopt;

  const Shape strides = strides_of(shape);
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    std::int64_t expected = positions.front();
    std::int64_t rest = i;
    for (size_t axis = shape.size(); axis-- > 0; rest /= box.sizes[axis]) {
      expected += rest % box.sizes[axis] * strides[axis];
    }
    if (positions[i] != expected) return std::nullopt;
  }
  return box;
}

Term replace_box(Term x, const Box& box, Term updates, int axis) {
  if (axis == x.rank()) return updates;
  const std::int64_t start = box.start[axis];
  const std::int64_t end = start + box.sizes[axis];
  return concat({x.slice(axis, 0, start),
                 replace_box(x.slice(axis, start, end - start), box, updates, axis + 1),
                 x.slice(axis, end, x.size(axis) - end)},
                axis);
}

}  // namespace

Term scatter(Term x, std::span<const std::int64_t> positions, Term updates) {
  require(std::ssize(positions) == updates.elements(), "it writes {} elements to {} places",
          updates.elements(), positions.size());
  if (positions.empty()) return x;

  // Slices and concatenations are plain copies, and every target has them.
  if (const std::optional<Box> box = box_of(positions, x.shape())) {
    return replace_box(x, *box, updates.reshape(box->sizes), 0);
  }

  Allowance::spend(x.elements() * size_of(DType::Int64));
  std::vector<std::int64_t> sources(x.elements());
  std::iota(sources.begin(), sources.end(), 0);
  std::int64_t next_update = x.elements();
  for (const std::int64_t position : positions) sources.at(position) = next_update++;
  return concat({x.flatten(), updates.flatten()}, 0).gather(0, sources).reshape(x.shape());
}

}  // namespace strop::formats
