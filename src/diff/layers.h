#pragma once

#include "diff/comparison.h"

namespace strop::diff {

/// Fills in the kernels of a test that is a model.
void compare_layers(TestDiff& test, const Options& options);

/// Higher for two builds that are more likely to be of the same model with the same options.
double model_likeness(const runs::Test& before, const runs::Test& after);

}  // namespace strop::diff
