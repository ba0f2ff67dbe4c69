#include "support/shell.h"

#include <algorithm>

#include "support/text.h"

namespace strop {

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || contains("-./:=,@%+", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char character : word)
    quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

}  // namespace strop
