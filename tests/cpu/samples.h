#pragma once

#include <string_view>
#include <vector>

#include "ir/geometry/window.h"
#include "ir/ops/activation.h"
#include "models.h"

namespace strop::test {

/// Makes small random graphs of one kind, with awkward sizes. Every provider is tested on them.
struct Sampler {
  std::string_view name;
  Graph (*make)(Random& random);
  int quick_cases = 30;
};

std::vector<Sampler> float_samplers();
std::vector<Sampler> int8_samplers();
std::vector<Sampler> all_samplers();

Graph sample_attention(Random& random);

std::int64_t any_channels(Random& random);
std::int64_t any_batch(Random& random);
Shape any_shape(Random& random);
Activation any_activation(Random& random);

/// Pads unevenly, and enough that the taps fit.
WindowAxis any_axis(Random& random, std::int64_t size, std::int64_t taps);

}  // namespace strop::test
