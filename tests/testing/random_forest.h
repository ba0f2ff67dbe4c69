#pragma once

#include "testing/random.h"

namespace strop::test {

/// Adds a `TreeEnsemble` on an input of its own, whose thresholds suit `Random::floats`.
Value& add_random_forest(Graph& graph, Random& random);

}  // namespace strop::test
