#include "runs/text_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/encoding.h"
#include "support/error.h"
#include "support/os/files.h"
#include "support/text.h"

namespace strop::runs {
namespace {

constexpr char kEscape = '\x1B';
constexpr std::int64_t kMaxFileBytes = std::int64_t{4} << 30;

// The length of the escape sequence at the front of `text`: "ESC [ 1 ; 31 m" or "ESC ( B", say.
size_t escape_length(std::string_view text) {
  const bool has_parameters = text.substr(1).starts_with('[');
  const char last_middle = has_parameters ? '?' : '/';
  size_t length = has_parameters ? 2 : 1;
  while (length < text.size() && text[length] >= ' ' && text[length] <= last_middle) ++length;
  return length < text.size() && text[length] != '\n' ? length + 1 : length;
}

}  // namespace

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

void clean_text(std::string& text) {
  apply_byte_order_mark(text);
  if (contains(text, "\r") || contains(text, {&kEscape, 1})) remove_controls(text);
}

// The file is not mapped: for thousands that are read once, copying costs less than page faults.
void read_text(const std::filesystem::path& path, std::string& text) {
  const Descriptor file = os::open_to_read_without_waiting(path);
  const std::optional<os::FileStatus> status = os::status_of(file);
  if (!status) fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
  if (!status->is_regular) fail("{}: this is not a regular file", path.string());
  require(status->bytes <= kMaxFileBytes,
          "{}: it takes {}; the limit is {}. Record fewer tests in one run", path.string(),
          format_bytes(status->bytes), format_bytes(kMaxFileBytes));

  text.resize(status->bytes);
  for (size_t filled = 0; filled < text.size();) {
    const std::int64_t count = os::read_some(file, std::span(text).subspan(filled));
    if (count < 0) fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
    if (count == 0) text.resize(filled);
    filled += count;
  }
  with_context(path.string(), [&] { clean_text(text); });
}

std::optional<std::string> read_optional_text(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  std::string text;
  read_text(path, text);
  return text;
}

}  // namespace strop::runs
