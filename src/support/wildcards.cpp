#include "support/wildcards.h"

#include <locale>
#include <map>
#include <optional>

namespace strop {
namespace {

unsigned char take_literal(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern.front() == '\\') pattern.remove_prefix(1);
  const unsigned char literal = pattern.front();
  pattern.remove_prefix(1);
  return literal;
}

bool is_in_class(std::string_view name, char character) {
  using Kind = std::ctype_base;
  static const std::map<std::string_view, Kind::mask> kClasses = {
      {"alnum", Kind::alnum}, {"alpha", Kind::alpha}, {"blank", Kind::blank},
      {"cntrl", Kind::cntrl}, {"digit", Kind::digit}, {"graph", Kind::graph},
      {"lower", Kind::lower}, {"print", Kind::print}, {"punct", Kind::punct},
      {"space", Kind::space}, {"upper", Kind::upper}, {"xdigit", Kind::xdigit}};
  const auto found = kClasses.find(name);
  return found != kClasses.end() &&
         std::use_facet<std::ctype<char>>(std::locale::classic()).is(found->second, character);
}

// Takes the set at the front of `pattern`, and tells whether it holds `character`. A bracket that
// is never closed starts no set, and stays.
std::optional<bool> take_set(std::string_view& pattern, unsigned char character) {
  std::string_view rest = pattern.substr(1);
  const bool is_negated = rest.starts_with('!') || rest.starts_with('^');
  if (is_negated) rest.remove_prefix(1);
  bool holds = false;
  for (bool is_first = true; !rest.empty(); is_first = false) {
    if (rest.front() == ']' && !is_first) {
      pattern = rest.substr(1);
      return holds != is_negated;
    }
    const size_t class_end = rest.starts_with("[:") ? rest.find(":]", 2) : rest.npos;
    if (class_end != rest.npos) {
      holds |= is_in_class(rest.substr(2, class_end - 2), static_cast<char>(character));
      rest.remove_prefix(class_end + 2);
      continue;
    }
    const unsigned char low = take_literal(rest);
    // Taken as a range of one, a single character is lost by gcc 14.2's jump threading.
    if (rest.size() < 2 || rest[0] != '-' || rest[1] == ']') {
      holds |= character == low;
      continue;
    }
    rest.remove_prefix(1);
    const unsigned char high = take_literal(rest);
    holds |= low <= character && character <= high;
  }
  return std::nullopt;
}

// Takes the part of `pattern` that stands for one character, and tells whether it is this one.
bool take_one(std::string_view& pattern, unsigned char character) {
  if (pattern.empty() || pattern == "\\") return false;
  if (pattern.front() == '[') {
    if (const std::optional<bool> holds = take_set(pattern, character)) return *holds;
  }
  const bool is_any = pattern.front() == '?';
  return take_literal(pattern) == character || is_any;
}

}  // namespace

// On a mismatch the last star takes one more character. Earlier stars never need to.
bool matches_wildcards(std::string_view pattern, std::string_view text) {
  bool has_star = false;
  std::string_view pattern_after_star;
  std::string_view text_after_star;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      has_star = true;
      pattern_after_star = pattern;
      text_after_star = text;
    } else if (take_one(pattern, text.front())) {
      text.remove_prefix(1);
    } else if (has_star) {
      text_after_star.remove_prefix(1);
      pattern = pattern_after_star;
      text = text_after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == pattern.npos;
}

}  // namespace strop
