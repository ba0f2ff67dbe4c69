#pragma once

#include <string_view>
#include <vector>

#include "models.h"

namespace strop::test {

/// Makes small random graphs of one kind, with awkward sizes. Every provider is tested on them.
struct Sampler {
  std::string_view name;
  Graph (*make)(Random& random);
  int quick_cases = 30;
};

std::vector<Sampler> float_samplers();

}  // namespace strop::test
