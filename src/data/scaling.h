#pragma once

// From a file's numbers to those that a port takes: --range, --mean, --std and --numbers.

#include <cstdint>
#include <optional>
#include <vector>

#include "data/reading.h"

namespace strop::data {

/// Items whose elements are in the port's order already.
struct Numbers {
  enum class Kind { Pixels, Sound, Table, Array };

  Kind kind = Kind::Table;
  std::int64_t items = 1;
  std::vector<double> values;
  std::int64_t channels = 1;
  std::int64_t channel_stride = 1;  ///< From one channel's element to the next channel's.
  std::optional<Range> full_scale;  ///< Black and white, or the loudest that a file can hold.
};

/// Reals, or integers in the port's type, as [items, elements]. Fails, naming the flag, where
/// neither the options nor the port tell the scale.
Tensor scaled(Numbers numbers, const Reading& reading);

}  // namespace strop::data
