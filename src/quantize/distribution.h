#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "quantize/roles.h"

namespace strop::quantize {

/// The magnitudes that a tensor took on one side of zero.
class Tail {
 public:
  /// Counts the elements of one sample for which `sign * x` is above zero. All are finite.
  void add_sample(std::span<const float> values, float sign);

  std::int64_t count() const { return count_; }
  float peak() const { return peaks_.front(); }

  /// How far beyond `peak` a sample that sets a new record is likely to go.
  double reach() const;

  /// The squared error of clipping at `bound`: of all that was seen, and of one new record.
  /// Beyond `limit`, elements count as if they lay on it.
  double clipping_error(double bound, double limit) const;

 private:
  static constexpr size_t kBins = 256;

  void widen_to(float magnitude);

  std::array<std::int64_t, kBins> bins_{};
  double bin_width_ = 0;
  std::int64_t count_ = 0;
  std::array<float, 5> peaks_{};  ///< Of the samples that went furthest, descending.
  size_t samples_ = 0;
};

struct Distribution {
  Tail negative;
  Tail positive;
  bool is_finite = true;

  void add_sample(std::span<const float> values);
};

/// A tensor, and the part of its range that matters to what reads it.
struct Demand {
  const Distribution* distribution;
  Interval relevant;
};

/// What the tensors were seen to hold of their relevant ranges. It includes zero.
Interval observed_range(std::span<const Demand> demands);

/// The range whose division into `steps` costs the least squared error, rounding and clipping
/// together. It is narrower than the observed one where a few outliers would waste steps, and wider
/// where there was too little data to have seen the extremes.
Interval best_range(std::span<const Demand> demands, int steps);

}  // namespace strop::quantize
