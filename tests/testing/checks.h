#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "ir/tensor.h"

namespace strop::test {

/// For `EXPECT_TRUE`: `action` throws an `Error` whose message holds `text`.
testing::AssertionResult fails_with(std::string_view text, const std::function<void()>& action);

/// For `EXPECT_TRUE`: integers are equal, and floats lie within `tolerance` times the largest
/// expected magnitude.
testing::AssertionResult matches(const Tensor& actual, const Tensor& expected,
                                 double tolerance = 1e-5);
testing::AssertionResult matches(const Tensors& actual, const Tensors& expected,
                                 double tolerance = 1e-5);

}  // namespace strop::test
