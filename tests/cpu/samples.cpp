#include "samples.h"

#include <algorithm>

namespace strop::test {

std::int64_t any_channels(Random& random) {
  if (random.chance(0.05)) return random.integer(65, 140);  // Several panels, with AVX-512 too.
  return random.chance(0.4) ? random.pick({8, 16, 32}) : random.integer(1, 37);
}

std::int64_t any_batch(Random& random) { return random.chance(0.2) ? 2 : 1; }

Shape any_shape(Random& random) {
  Shape shape(random.integer(1, 4));
  for (std::int64_t& size : shape) size = random.integer(1, 5);
  shape[random.integer(0, std::ssize(shape) - 1)] = any_channels(random);
  return shape;
}

Activation any_activation(Random& random) {
  return random.pick<Activation>({{}, {}, Activation::relu(), {-0.5F, 0.75F}});
}

WindowAxis any_axis(Random& random, std::int64_t size, std::int64_t taps) {
  WindowAxis axis = {random.pick({1, 1, 1, 2, 2, 3}), random.pick({1, 1, 1, 2, 3})};
  axis.pad_before = random.integer(0, axis.extent(taps));
  axis.pad_after =
      std::max(random.integer(0, taps - 1), axis.extent(taps) - size - axis.pad_before);
  return axis;
}

std::vector<Sampler> all_samplers() {
  std::vector<Sampler> samplers = float_samplers();
  std::ranges::copy(int8_samplers(), std::back_inserter(samplers));
  return samplers;
}

}  // namespace strop::test
