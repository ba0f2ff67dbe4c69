#include "support/encoding.h"

#include <utf8.h>

#include "support/error.h"

namespace strop {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kUtf16LittleEndianMark = "\xFF\xFE";
constexpr std::string_view kUtf16BigEndianMark = "\xFE\xFF";

std::string utf8_from_utf16(std::string_view bytes) {
  const size_t high = bytes.starts_with(kUtf16BigEndianMark) ? 0 : 1;
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>((bytes[at + high] & 0xFF) << 8 | (bytes[at + 1 - high] & 0xFF));
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    fail("it starts as UTF-16, but is damaged. Save it again, as UTF-8");
  }
}

}  // namespace

bool starts_as_utf16(std::string_view text) {
  return text.starts_with(kUtf16LittleEndianMark) || text.starts_with(kUtf16BigEndianMark);
}

void apply_byte_order_mark(std::string& text) {
  if (starts_as_utf16(text)) text = utf8_from_utf16(text);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
}

std::string utf8_from_utf32(std::u32string_view characters) {
  try {
    return utf8::utf32to8(characters);
  } catch (const utf8::exception&) {
    fail("its text is damaged. Save it again");
  }
}

}  // namespace strop
