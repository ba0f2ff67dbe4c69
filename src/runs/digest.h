#pragma once

#include <cstdint>
#include <string_view>

namespace strop::runs {

/// A 64-bit hash that is the same on every machine. Pass one as the next's `seed` to chain them.
std::uint64_t digest(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace strop::runs
