#include "quantize/distribution.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/random.h"

namespace strop::quantize {
namespace {

std::vector<float> laplacian(test::Random& random, size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = std::log(random.real(1e-7F, 1)) * random.pick({-1.0F, 1.0F});
  return values;
}

double squared_error(const std::vector<float>& values, Interval range) {
  const double step = (range.max - range.min) / 255;
  double error = 0;
  for (const float value : values) {
    error += std::pow(std::round(std::clamp(value, range.min, range.max) / step) * step - value, 2);
  }
  return error;
}

std::vector<Demand> all_of(const Distribution& distribution) {
  return {{&distribution, {-INFINITY, INFINITY}}};
}

// The error on fresh data with the best range, over that with the observed one.
double relative_error(size_t elements_per_sample) {
  test::Random random;
  const std::vector<float> fresh = laplacian(random, 50'000);
  double best = 0;
  double observed = 0;
  for (int trial = 0; trial < 5; ++trial) {
    Distribution distribution;
    for (int i = 0; i < 16; ++i) distribution.add_sample(laplacian(random, elements_per_sample));
    best += squared_error(fresh, best_range(all_of(distribution), 255));
    observed += squared_error(fresh, observed_range(all_of(distribution)));
  }
  return best / observed;
}

TEST(BestRange, ReachesBeyondLittleData) { EXPECT_LT(relative_error(10), 0.5); }

TEST(BestRange, ClipsAnOutlier) {
  test::Random random;
  Distribution distribution;
  for (int i = 0; i < 8; ++i) {
    std::vector<float> values = random.floats({500'000}).to_floats();
    values.front() = 10;
    distribution.add_sample(values);
  }
  const Interval range = best_range(all_of(distribution), 255);
  EXPECT_NEAR(range.min, -1, 0.05);
  EXPECT_LT(range.max, 9.8);
}

TEST(BestRange, KeepsBoundsThatEverySampleReaches) {
  Distribution distribution;
  for (int i = 0; i < 8; ++i) distribution.add_sample(std::vector<float>{0, 1.5F, 6, 6});
  const Interval range = best_range(all_of(distribution), 255);
  EXPECT_EQ(range.min, 0);
  EXPECT_EQ(range.max, 6);
}

}  // namespace
}  // namespace strop::quantize
