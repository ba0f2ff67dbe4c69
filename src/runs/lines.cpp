#include "runs/lines.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::runs {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kUtf16LittleEndianMark = "\xFF\xFE";
constexpr std::string_view kUtf16BigEndianMark = "\xFE\xFF";
constexpr char kEscape = '\x1B';
constexpr std::int64_t kMaxFileBytes = std::int64_t{4} << 30;

void append_utf8(std::string& text, char32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = continuations == 0 ? 0 : 0xFF80U >> continuations;
  text += static_cast<char>(lead | code >> (6 * continuations));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
}

std::string utf8_from_utf16(std::string_view bytes) {
  const size_t high = bytes.starts_with(kUtf16BigEndianMark) ? 0 : 1;
  const auto unit_at = [&](size_t offset) -> char32_t {
    return static_cast<unsigned char>(bytes[offset + high]) << 8 |
           static_cast<unsigned char>(bytes[offset + 1 - high]);
  };
  std::string text;
  for (size_t offset = 0; offset + 1 < bytes.size(); offset += 2) {
    char32_t code = unit_at(offset);
    const bool starts_pair = (code & 0xFC00) == 0xD800 && offset + 3 < bytes.size();
    if (starts_pair) {
      offset += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(offset) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
}

// Of the escape sequence at the front of `text`: "ESC [ 1 ; 31 m" or "ESC ( B", say.
size_t escape_length(std::string_view text) {
  const bool has_parameters = text.substr(1).starts_with('[');
  const char last_middle = has_parameters ? '?' : '/';
  size_t length = has_parameters ? 2 : 1;
  while (length < text.size() && text[length] >= ' ' && text[length] <= last_middle) ++length;
  return length < text.size() && text[length] != '\n' ? length + 1 : length;
}

void remove_controls(std::string& text) {
  size_t kept = 0;
  for (size_t next = 0; next < text.size();) {
    if (text[next] == kEscape) {
      next += escape_length(std::string_view(text).substr(next));
    } else if (text[next] == '\r') {
      next = std::min(text.find_first_not_of('\r', next), text.size());
      if (text[next] != '\n') text[kept++] = '\n';
    } else {
      text[kept++] = text[next++];
    }
  }
  text.resize(kept);
}

}  // namespace

void clean_text(std::string& text) {
  if (text.starts_with(kUtf16LittleEndianMark) || text.starts_with(kUtf16BigEndianMark)) {
    text = utf8_from_utf16(text);
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  if (contains(text, "\r") || contains(text, {&kEscape, 1})) remove_controls(text);
}

// Not mapped: for thousands of files that are read once, copying costs less than page faults.
void read_text(const std::filesystem::path& path, std::string& text) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) fail("{}: this is not a regular file", path.string());
  require(status.st_size <= kMaxFileBytes,
          "{}: it takes {}; the limit is {}. Record fewer tests in one run", path.string(),
          format_bytes(status.st_size), format_bytes(kMaxFileBytes));

  text.resize(status.st_size);
  for (size_t filled = 0; filled < text.size();) {
    const ssize_t count = read(file.get(), text.data() + filled, text.size() - filled);
    if (count < 0) fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
    if (count == 0) text.resize(filled);
    filled += count;
  }
  clean_text(text);
}

std::optional<std::string> read_optional_text(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  std::string text;
  read_text(path, text);
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

std::optional<std::string_view> text_after(std::string_view text, std::string_view marker) {
  const size_t found = text.find(marker);
  if (found == std::string_view::npos) return std::nullopt;
  return text.substr(found + marker.size());
}

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  constexpr double kLargestExact = 0x1p53;
  const std::optional<double> number = parse_number(text);
  if (!number || *number > kLargestExact || !std::ranges::all_of(text, is_digit)) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*number);
}

}  // namespace strop::runs
