#include "fuzz/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "fuzz/fuzzer.h"

namespace strop::fuzz {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::array kOddNumbers = {
    "1.7e308", "-1.7e308", "5e-324", "0.5", "17592186044416", "18446744073709551615",
    "null",    "[]",       "\"\""};

// Each choice of a place starts at a random byte, and takes the next thing of its kind.
struct Span {
  size_t start = kNowhere;
  size_t size = 0;
};

void mutate_number(std::string& text, Chance& chance) {
  size_t start = text.find_first_of("0123456789", chance.below(text.size()));
  if (start == kNowhere) return mutate_bytes(text);
  start = text.find_last_not_of("0123456789.-", start) + 1;
  const size_t end = std::min(text.find_first_not_of("0123456789.-e", start), text.size());
  if (chance.one_in(16)) {
    text.replace(start, end - start, chance.among(kOddNumbers));
    return;
  }
  std::int64_t integer = 0;
  float real = 0;
  if (std::from_chars(&text[start], &text[end], integer).ptr == &text[end]) {
    text.replace(start, end - start, std::to_string(chance.integer(integer)));
    return;
  }
  std::from_chars(&text[start], &text[end], real);
  const std::string number = fmt::format("{:#}", chance.real(real));
  text.replace(start, end - start, number == "inf" ? "Infinity" : number == "nan" ? "NaN" : number);
}

// A JSON value that is an item of a list, or that follows a key.
Span value_at(std::string_view text, size_t start) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = start; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (text[at] == '[' || text[at] == '{') ++depth;
    if (text[at] == ']' || text[at] == '}') --depth;
    if (depth < 0 || (depth == 0 && text[at] == ',')) return {start, at - start};
  }
  return {};
}

// Gives a key the value that it has at another place.
void borrow_value(std::string& text, Chance& chance) {
  const size_t key_end = text.find("\":", chance.below(text.size()));
  if (key_end == kNowhere || key_end == 0) return mutate_bytes(text);
  const size_t key_start = text.rfind('"', key_end - 1) + 1;
  const std::string key = text.substr(key_start, key_end + 2 - key_start);
  const size_t lender = std::min(text.find(key, chance.below(text.size())), text.rfind(key));
  const Span from = value_at(text, lender + key.size());
  const Span to = value_at(text, key_end + 2);
  if (from.start == kNowhere || to.start == kNowhere) return;
  std::string value = text.substr(from.start, from.size);
  if (value == "true" || value == "false") value = chance.one_in(2) ? "true" : "false";
  text.replace(to.start, to.size, value);
}

void repeat_or_drop_item(std::string& text, Chance& chance) {
  const size_t bracket = text.find('[', chance.below(text.size()));
  const Span item = bracket == kNowhere ? Span{} : value_at(text, bracket + 1);
  if (item.size == 0) return mutate_bytes(text);
  if (chance.one_in(2)) {
    text.insert(item.start, text.substr(item.start, item.size) + ",");
  } else {
    text.erase(item.start, item.size + (text[item.start + item.size] == ',' ? 1 : 0));
  }
}

Span some_lines(std::string_view text, Chance& chance) {
  const size_t start = text.rfind('\n', chance.below(text.size() + 1)) + 1;
  size_t end = start;
  do {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  } while (chance.one_in(2));
  return {start, end - start};
}

}  // namespace

void mutate_text(std::string& text, Chance& chance) {
  if (text.empty() || chance.one_in(6)) return mutate_bytes(text);
  if (chance.one_in(2)) return mutate_number(text, chance);
  if (text.starts_with('{'))
    return (chance.one_in(3) ? repeat_or_drop_item : borrow_value)(text, chance);
  if (chance.one_in(3)) return mutate_bytes(text);
  if (chance.one_in(2)) return splice_lines(text, std::string(text), chance);
  const Span lines = some_lines(text, chance);
  text.erase(lines.start, lines.size);
}

void splice_lines(std::string& text, std::string_view other, Chance& chance) {
  const Span lines = some_lines(other, chance);
  text.insert(some_lines(text, chance).start, other.substr(lines.start, lines.size));
}

}  // namespace strop::fuzz
