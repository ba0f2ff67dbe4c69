#pragma once

#include <cstdint>
#include <optional>

namespace strop {

/// What `--optimize` asks for.
enum class Goal { Balanced, Speed, Ram, Flash };

/// A target that can choose picks the fastest plan within these, or else the smallest.
struct Budget {
  std::optional<std::int64_t> ram_bytes;
  std::optional<std::int64_t> flash_bytes;
  std::optional<double> milliseconds;
};

}  // namespace strop
