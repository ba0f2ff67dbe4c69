#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strop::runs {

/// Removes a byte order mark, terminal escape sequences and carriage returns. UTF-16, which
/// PowerShell's redirection writes, becomes UTF-8.
void clean_text(std::string& text);

/// Reads a whole file into `text`, whose storage is reused, and cleans it. Errors name the path.
void read_text(const std::filesystem::path& path, std::string& text);

/// The cleaned text of a file that need not exist.
std::optional<std::string> read_optional_text(const std::filesystem::path& path);

/// Without their line feeds. The last line need not have one.
std::vector<std::string_view> lines_of(std::string_view text);

std::vector<std::string_view> words_of(std::string_view line);

/// What follows the first `marker`, if there is one.
std::optional<std::string_view> text_after(std::string_view text, std::string_view marker);

/// A finite number, if that is all that `text` holds.
std::optional<double> parse_number(std::string_view text);

/// A whole number from 0 to 2^53, if that is all that `text` holds.
std::optional<std::int64_t> parse_count(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }

constexpr bool is_word_character(char character) {
  return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

}  // namespace strop::runs
