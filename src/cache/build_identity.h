#pragma once

#include <string_view>

namespace strop::cache {

/// A digest of the release, all sources, the compiler and its flags. The build writes it.
std::string_view build_identity();

}  // namespace strop::cache
