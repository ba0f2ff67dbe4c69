#include "cpu/providers/native/loop_nest.h"

#include <algorithm>

namespace strop::cpu::native {

LoopNest::LoopNest(const Shape& shape, const Shape& first_strides, const Shape& second_strides) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Loop loop = {shape[axis], {first_strides[axis], second_strides[axis]}};
    if (loop.size == 1) continue;
    const std::array span = {loop.size * loop.strides[0], loop.size * loop.strides[1]};
    if (!loops_.empty() && loops_.back().strides == span) {
      loops_.back() = {loops_.back().size * loop.size, loop.strides};
    } else {
      loops_.push_back(loop);
    }
  }
}

Loop LoopNest::take_innermost() {
  if (loops_.empty()) return {};
  const Loop loop = loops_.back();
  loops_.pop_back();
  return loop;
}

Loop LoopNest::take_with_unit_stride(int tensor) {
  const auto found =
      std::ranges::find_if(loops_, [&](const Loop& loop) { return loop.strides[tensor] == 1; });
  if (found == loops_.end()) return {};
  const Loop loop = *found;
  loops_.erase(found);
  return loop;
}

std::int64_t LoopNest::rounds() const {
  std::int64_t product = 1;
  for (const Loop& loop : loops_) product *= loop.size;
  return product;
}

std::array<std::int64_t, 2> LoopNest::offsets(std::int64_t round) const {
  std::array<std::int64_t, 2> sums = {};
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    const std::int64_t index = round % loop->size;
    round /= loop->size;
    sums[0] += index * loop->strides[0];
    sums[1] += index * loop->strides[1];
  }
  return sums;
}

Shape broadcast_strides(const Shape& shape, const Shape& full) {
  Shape strides = strides_of(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), full.size() - shape.size(), 0);
  return strides;
}

}  // namespace strop::cpu::native
