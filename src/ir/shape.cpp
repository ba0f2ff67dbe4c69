#include "ir/shape.h"

#include <fmt/ranges.h>

#include "ir/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop {

std::int64_t element_count(std::span<const std::int64_t> shape) {
  // The other sizes of an empty tensor must not overflow either: strides are made from them.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) fail("the shape [{}] has a negative size", fmt::join(shape, ","));
    empty |= size == 0;
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      limits::exceed("the shape [{}] is over the limit of {}. Use a smaller input or batch",
                     fmt::join(shape, ","), format_bytes(limits::kMaxTensorBytes));
    }
  }
  return empty ? 0 : product;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const size_t offset = result.size() - shorter.size();
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& size = result[offset + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size) {
      fail("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  return result;
}

int normalize_axis(std::int64_t axis, size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count, "there is no axis {} in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Axes other_axes(const Axes& axes, int rank) {
  Axes others(rank);
  for (int axis = 0; axis < rank; ++axis) others[axis] = axis;
  for (const int axis : axes) std::erase(others, axis);
  return others;
}

Shape permute(const Shape& shape, const Axes& permutation) {
  Shape result;
  result.reserve(permutation.size());
  for (const int axis : permutation) result.push_back(shape.at(axis));
  return result;
}

Axes inverse_permutation(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse.at(permutation[i]) = static_cast<int>(i);
  return inverse;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

std::string to_string(const Axes& axes) { return fmt::format("[{}]", fmt::join(axes, ",")); }

}  // namespace strop
