#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <limits>
#include <random>

namespace strop::fuzz {

/// A mutator's choices.
class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  /// `count` is positive.
  int below(size_t count) { return static_cast<int>(engine_() % count); }
  bool one_in(size_t count) { return below(count) == 0; }

  /// `items` is not empty.
  auto& among(auto&& items) { return *std::next(std::begin(items), below(std::size(items))); }

  /// Mostly one that may be as valid as `old`, and now and then one at the edge of a type or limit.
  std::int64_t integer(std::int64_t old) {
    static constexpr auto kEdges = std::to_array<std::int64_t>(
        {-129, 127, 255, 256, 4096, 32767, 65536, 1 << 24, 1 << 27, INT32_MAX, INT32_MIN,
         std::int64_t{1} << 32, std::int64_t{1} << 62, INT64_MAX, INT64_MIN});
    if (one_in(8)) return among(kEdges);
    if (one_in(2) || old > INT32_MAX || old < INT32_MIN) return below(12) - 3;
    return among(std::array{old - 1, old + 1, old * 2, old / 2, -old});
  }

  float real(float old) {
    using Limits = std::numeric_limits<float>;
    static constexpr auto kEdges = std::to_array<float>(
        {0, 1, -1, 1e-12F, 1e12F, Limits::denorm_min(), Limits::min(), Limits::max(),
         Limits::lowest(), Limits::infinity(), Limits::quiet_NaN()});
    return one_in(2) ? among(kEdges) : old * among(std::array{-1.0F, 0.001F, 0.5F, 3.0F, 1000.0F});
  }

  /// Changes, adds or drops one integer of a list.
  template <typename List>
  void edit(List& list) {
    using Integer = typename List::value_type;
    if (list.empty() || one_in(6)) {
      list.insert(list.begin() + below(list.size() + 1), static_cast<Integer>(integer(1)));
    } else if (one_in(6)) {
      list.erase(list.begin() + below(list.size()));
    } else {
      Integer& item = among(list);
      item = static_cast<Integer>(integer(item));
    }
  }

 private:
  std::minstd_rand engine_;
};

}  // namespace strop::fuzz
