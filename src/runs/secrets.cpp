#include "runs/secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "runs/credentials.h"
#include "support/text.h"

namespace strop::runs {
namespace {

// These say who and where the user is. Their values are not stored, but every path in a log has
// them, and none is a secret.
constexpr auto kSessionVariables =
    std::to_array<std::string_view>({"_", "HOME", "PWD", "OLDPWD", "TMPDIR", "SHELL", "TERM",
                                     "USER", "LOGNAME", "PYTEST_CURRENT_TEST"});

// Common settings, and the words by which test runners give an outcome.
constexpr auto kCommonWords = std::to_array<std::string_view>(
    {"TRUE",  "FALSE", "YES",   "OFF",   "NONE",    "NULL",   "AUTO",    "DEFAULT", "MAIN",
     "BUILD", "TEST",  "TESTS", "DEBUG", "RELEASE", "INFO",   "WARNING", "ERROR",   "LINUX",
     "CUDA",  "HOST",  "STROP", "XPASS", "XFAIL",   "PASSED", "FAILED",  "SKIPPED", "RERUN"});

constexpr size_t kShortestCalledSecret = 3;
constexpr size_t kShortestValue = 4;
constexpr size_t kShortestNumber = 6;
constexpr size_t kShortestLikelyInsideWord = 6;
constexpr size_t kShortestInsideWord = 8;

bool is_existing_path(std::string_view value) {
  std::error_code ignored;
  const std::filesystem::path path = value;
  return path.is_absolute() && exists(path, ignored);
}

// The text that a shell makes of a word with quotes and backslashes.
std::string unquoted(std::string_view word) {
  std::string text;
  char quote = 0;
  for (size_t i = 0; i < word.size(); ++i) {
    if (word[i] == '\\' && quote != '\'' && i + 1 < word.size()) {
      text += word[++i];
    } else if (quote == 0 ? word[i] == '"' || word[i] == '\'' : word[i] == quote) {
      quote = quote == 0 ? word[i] : '\0';
    } else {
      text += word[i];
    }
  }
  return text;
}

std::string percent_encoded(std::string_view value) {
  std::string text;
  for (const char letter : value) {
    const bool is_plain = is_word_character(letter) || contains("-.~", {&letter, 1});
    text += is_plain ? std::string(1, letter)
                     : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return text;
}

bool is_whole_word(std::string_view text, size_t begin, size_t end) {
  return (begin == 0 || !is_word_character(text[begin - 1])) &&
         (end == text.size() || !is_word_character(text[end]));
}

// `parts` point into `text`, and may overlap.
std::string with_masks(std::string_view text, std::vector<std::string_view> parts) {
  std::ranges::sort(parts, {}, [](std::string_view part) { return part.data(); });
  std::string result;
  size_t done = 0;
  for (const std::string_view part : parts) {
    const size_t begin = part.data() - text.data();
    if (begin >= done) result.append(text.substr(done, begin - done)).append(kMask);
    done = std::max(done, begin + part.size());
  }
  return result.append(text.substr(done));
}

}  // namespace

Secrets::Secrets(const Variables& variables) {
  for (const auto& [name, value] : variables) add_variable(name, value);
}

void Secrets::add_variable(std::string_view name, std::string_view value) {
  if (std::ranges::count(kSessionVariables, name) > 0) return;
  add_credentials(value);
  if (is_toolchain_variable(name)) return;
  const bool is_called_secret = is_secret_name(name);
  for (const std::string_view line : lines_of(value)) add_value(trim(line), is_called_secret);
}

void Secrets::add_command(std::string_view command) {
  add_credentials(command);
  for (const auto& [name, value] : assignments_in(command)) add_variable(name, unquoted(value));
}

void Secrets::add(const Secrets& others) {
  for (const auto& [value, likelihood] : others.values_) add_spelling(value, likelihood);
}

void Secrets::add_credentials(std::string_view text) {
  for (const std::string_view credential : credentials_in(text)) {
    // A command inside `sh -c '...'` is quoted twice.
    for (const std::string& value : {unquoted(credential), unquoted(unquoted(credential))}) {
      add_value(value, /*is_called_secret=*/true);
      add_value(text_after(value, ":").value_or(""), /*is_called_secret=*/true);
    }
  }
}

void Secrets::add_value(std::string_view value, bool is_called_secret) {
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  const bool has_digit = std::ranges::any_of(value, is_digit);
  const bool has_letter = std::ranges::any_of(value, is_letter);
  const bool is_number = parse_number(value).has_value();
  const size_t shortest = is_called_secret ? (is_number ? kShortestValue : kShortestCalledSecret)
                                           : (is_number ? kShortestNumber : kShortestValue);
  const bool is_rule = value.find_first_not_of("*-=_./ ") == value.npos;
  if (value.size() < shortest || is_rule || is_existing_path(value)) return;
  if (std::ranges::count(kCommonWords, upper_case(value)) > 0) return;

  // Words alone prove nothing, however many: a CI job may well be called after a test.
  const bool is_likely = (is_called_secret && !is_number) ||
                         (has_digit && has_letter && value.size() >= kShortestLikelyInsideWord);
  // The value as it is, in a shell's single quotes, in a JSON or C string, and in a URL.
  for (const std::string& spelling :
       {std::string(value), replace_all(value, "'", "'\\''"),
        replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), percent_encoded(value)}) {
    add_spelling(spelling, is_likely ? Likelihood::Likely : Likelihood::Possible);
  }
}

void Secrets::add_spelling(const std::string& spelling, Likelihood likelihood) {
  Likelihood& known = values_[spelling];
  known = std::max(known, likelihood);
}

std::string Secrets::removed_from(std::string_view text) const {
  return remove(text, Likelihood::Possible);
}

std::string Secrets::removed_from_name(std::string_view name) const {
  return remove(name, Likelihood::Likely);
}

Secrets Secrets::found_in(std::string_view text) const {
  Secrets found = *this;
  std::erase_if(found.values_, [&](const auto& entry) { return !contains(text, entry.first); });
  return found;
}

std::string Secrets::remove(std::string_view text, Likelihood least) const {
  std::vector<std::string_view> parts;
  if (least == Likelihood::Possible) parts = credentials_in(text);
  for (const auto& [value, likelihood] : values_) {
    if (likelihood < least) continue;
    const bool counts_inside_word =
        value.size() >=
        (likelihood == Likelihood::Likely ? kShortestLikelyInsideWord : kShortestInsideWord);
    for (size_t at = text.find(value); at != text.npos; at = text.find(value, at + value.size())) {
      if (counts_inside_word || is_whole_word(text, at, at + value.size())) {
        parts.push_back(text.substr(at, value.size()));
      }
    }
  }
  return with_masks(text, std::move(parts));
}

}  // namespace strop::runs
