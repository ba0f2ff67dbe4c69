#pragma once

// From the encodings that other programs save text in to UTF-8.

#include <string>
#include <string_view>

namespace strop {

bool starts_as_utf16(std::string_view text);

/// Removes a byte order mark. UTF-16, which Excel and PowerShell write, becomes UTF-8; it is an
/// error if that is malformed.
void apply_byte_order_mark(std::string& text);

std::string utf8_from_utf32(std::u32string_view characters);

}  // namespace strop
