#pragma once

#include <cstdint>
#include <initializer_list>

#include "ir/graph.h"

namespace strop::test {

/// `STROP_TEST_SEED`, or a fixed default. Show it in a `SCOPED_TRACE`.
std::uint64_t test_seed();

/// `quick` cases, or ten times as many when `STROP_TEST_FULL` is set.
int case_count(int quick);

/// Gives the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed = test_seed()) : state_(seed) {}

  /// Both ends included.
  std::int64_t integer(std::int64_t min, std::int64_t max);
  float real(float min, float max);
  bool chance(double probability) { return real(0, 1) < probability; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[integer(0, std::ssize(choices) - 1)];
  }

  /// Floats from -1 to 1; integers over their whole range, or within 2^15 if wider.
  Tensor tensor(const TensorType& type);
  Tensor floats(Shape shape) { return tensor({DType::Float32, std::move(shape)}); }
  Tensors inputs_for(const Graph& graph);

 private:
  std::uint64_t next();

  std::uint64_t state_;
};

}  // namespace strop::test
