#pragma once

#include <limits>
#include <string>

namespace strop {

/// A clamp on an operator's result, in real numbers even where the result is quantized.
struct Activation {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  static constexpr Activation relu() { return {.min = 0}; }
  static constexpr Activation relu6() { return {0, 6}; }

  bool is_none() const { return *this == Activation{}; }
  bool operator==(const Activation&) const = default;
};

/// " relu", " clamp -1..1", or nothing: ready to append to other attributes.
std::string to_string(const Activation& activation);

}  // namespace strop
