#include "testing/checks.h"

#include <algorithm>
#include <cmath>

#include "strop/error.h"

namespace strop::test {

testing::AssertionResult fails_with(std::string_view text, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

testing::AssertionResult matches(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.type() != expected.type()) {
    return testing::AssertionFailure()
           << "got " << to_string(actual.type()) << ", expected " << to_string(expected.type());
  }
  return visit_dtype(expected.dtype(), [&]<typename T>(T) {
    const std::span<const T> got = actual.values<T>();
    const std::span<const T> wanted = expected.values<T>();
    double allowed = 0;
    if constexpr (std::is_same_v<T, float>) {
      for (const float value : wanted) {
        if (std::isfinite(value)) allowed = std::max(allowed, tolerance * std::abs(value));
      }
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
      const bool close =
          allowed > 0 && std::abs(static_cast<double>(got[i]) - wanted[i]) <= allowed;
      if (got[i] == wanted[i] || close || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
      return testing::AssertionFailure() << "element " << i << " of " << to_string(expected.shape())
                                         << " is " << +got[i] << ", expected " << +wanted[i];
    }
    return testing::AssertionSuccess();
  });
}

testing::AssertionResult matches(const Tensors& actual, const Tensors& expected, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " tensors, expected " << expected.size();
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (auto result = matches(actual[i], expected[i], tolerance); !result) {
      return result << " in tensor " << i;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace strop::test
