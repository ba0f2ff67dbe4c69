#include "testing/random.h"

#include <algorithm>
#include <cstdlib>

namespace strop::test {

std::uint64_t test_seed() {
  const char* seed = std::getenv("STROP_TEST_SEED");
  return seed != nullptr ? std::strtoull(seed, nullptr, 10) : 1;
}

int case_count(int quick) { return std::getenv("STROP_TEST_FULL") != nullptr ? 10 * quick : quick; }

// SplitMix64.
std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

std::int64_t Random::integer(std::int64_t min, std::int64_t max) {
  return min + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(max - min + 1));
}

float Random::real(float min, float max) {
  return min + (max - min) * static_cast<float>(next() >> 40) / (1 << 24);
}

Tensor Random::tensor(const TensorType& type) {
  Tensor result(type);
  visit_dtype(type.dtype, [&]<typename T>(T) {
    for (T& element : result.mutable_values<T>()) {
      if constexpr (std::is_same_v<T, float>) {
        element = real(-1, 1);
      } else {
        const auto [min, max] = range_of(type.dtype);
        element = integer(std::max<std::int64_t>(min, -32768), std::min<std::int64_t>(max, 32767));
      }
    }
  });
  return result;
}

Tensors Random::inputs_for(const Graph& graph) {
  Tensors inputs;
  for (const Value* input : graph.inputs()) inputs.push_back(tensor(input->type()));
  return inputs;
}

}  // namespace strop::test
