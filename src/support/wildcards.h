#pragma once

#include <string_view>

namespace strop {

/// Whether all of `text` matches a shell's pattern: `*`, `?`, sets such as `[a-c]`, `[!a]` and
/// `[[:digit:]]`, and `\` before a character that stands for itself. It goes byte by byte, and a
/// slash is like any other.
bool matches_wildcards(std::string_view pattern, std::string_view text);

}  // namespace strop
