#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strop {

/// `text` with each byte that is not part of valid UTF-8 replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

/// One line that is safe to show on a terminal: valid UTF-8, control characters as `\xNN`.
std::string printable(std::string_view text);

/// As `printable`, but line feeds and tabs stay.
std::string printable_lines(std::string_view text);

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// 1234567 as "1,234,567".
std::string with_commas(std::int64_t number);

/// "812 B", "15.6 KiB" or "1.2 MiB".
std::string format_bytes(std::int64_t bytes);

/// "1 layer", "2 layers".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace strop
