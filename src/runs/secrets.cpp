#include "runs/secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "runs/lines.h"
#include "support/text.h"

namespace strop::runs {
namespace {

// Anywhere in a name.
constexpr auto kSecretNameParts = std::to_array<std::string_view>(
    {"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY",
     "PRIVATE", "COOKIE", "WEBHOOK", "AUTHORIZATION", "SIGNATURE", "CONNECTION_STRING", "SSHPASS"});

// As a whole word of a name, so that AUTHOR, PATH and MONKEY are spared.
constexpr auto kSecretNameWords = std::to_array<std::string_view>(
    {"KEY", "KEYS", "AUTH", "PASS", "PWD", "PW", "PAT", "JWT", "DSN", "CREDS", "SESSION", "SIG"});

// How the tokens of well-known services start.
constexpr auto kTokenPrefixes = std::to_array<std::string_view>(
    {"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "hf_", "sk-", "sk_live_",
     "xoxb-", "xoxp-", "AKIA", "ASIA", "AIza", "eyJ", "pypi-", "npm_", "nvapi-"});

constexpr size_t kShortestSecretToFind = 6;
constexpr size_t kShortestPrefixedToken = 20;
constexpr size_t kShortestRandomToken = 32;
constexpr std::string_view kKeyBlockStart = "-----BEGIN";
constexpr std::string_view kKeyBlockEnd = "-----END";

bool is_secret_name(std::string_view name) {
  if (name == "PWD") return false;
  std::string upper(name);
  for (char& letter : upper) {
    letter = is_word_character(letter) ? static_cast<char>(std::toupper(letter)) : '_';
  }
  const auto is_part = [&](std::string_view part) { return contains(upper, part); };
  const std::vector<std::string_view> words = split(upper, '_');
  return std::ranges::any_of(kSecretNameParts, is_part) ||
         std::ranges::find_first_of(words, kSecretNameWords) != words.end();
}

bool is_token_character(char character) { return is_word_character(character) || character == '-'; }

bool looks_like_token(std::string_view word) {
  const auto has = [&](std::string_view set) { return word.find_first_of(set) != word.npos; };
  const auto is_prefix = [&](std::string_view prefix) { return word.starts_with(prefix); };
  if (word.size() < kShortestPrefixedToken) return false;
  if (std::ranges::any_of(kTokenPrefixes, is_prefix)) return true;
  // Hashes have one case, and long names have separators.
  return word.size() >= kShortestRandomToken && !has("_-") && has("0123456789") &&
         has("abcdefghijklmnopqrstuvwxyz") && has("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

bool starts_with_quote(std::string_view text) {
  return text.starts_with('"') || text.starts_with('\'');
}

// Of the value at the front of `text`. One in quotes may be several strings in a row, as it is when
// a shell has quoted it again.
size_t value_length(std::string_view text) {
  if (!starts_with_quote(text)) return std::min(text.find_first_of(" \t\n&;'\""), text.size());
  size_t end = 0;
  while (end < text.size() && !contains(" \t\n&;,}", text.substr(end, 1))) {
    if (starts_with_quote(text.substr(end))) end = text.find(text[end], end + 1);
    if (end == text.npos) return text.size();
    ++end;
  }
  return end;
}

bool is_login_scheme(std::string_view word) {
  return word == "Bearer" || word == "Basic" || word == "token";
}

// Of the ": " in "Api-Key: abc" or in {"password": "abc"}, with any scheme after it, or 0.
size_t colon_length(std::string_view rest) {
  const size_t colon = starts_with_quote(rest) ? 1 : 0;
  if (!rest.substr(colon).starts_with(colon == 0 ? ": " : ":")) return 0;
  const size_t value = std::min(rest.find_first_not_of(' ', colon + 1), rest.size());
  const size_t space = rest.find(' ', value);
  const bool has_scheme = space != rest.npos && is_login_scheme(rest.substr(value, space - value));
  return has_scheme ? space + 1 : value;
}

// Of what joins `word` to a secret at the front of `rest`, or 0 if no secret follows.
size_t secret_separator_length(std::string_view word, std::string_view rest) {
  if (word == "Bearer" || word == "Basic") return rest.starts_with(' ') ? 1 : 0;
  const bool is_flag = word.starts_with("--") && rest.starts_with(' ') && !rest.starts_with(" -");
  const size_t length = rest.starts_with('=') || is_flag ? 1 : colon_length(rest);
  return length > 0 && is_secret_name(word) ? length : 0;
}

// Of the "user:password" at the front of what follows "://", or 0.
size_t url_login_length(std::string_view text) {
  const size_t at = text.substr(0, text.find_first_of(" \t\n/")).rfind('@');
  return at == text.npos ? 0 : at;
}

bool is_assignment(std::string_view line) {
  const std::string_view name = line.substr(0, line.find('='));
  const auto is_allowed = [](char c) { return is_token_character(c) || c == '.' || c == '%'; };
  return !name.empty() && name.size() < line.size() && std::ranges::all_of(name, is_allowed);
}

// The last line of a base64 value ends in '=', and so passes for a variable with no value.
bool is_base64_tail(std::string_view line) {
  const std::string_view body = line.substr(0, line.find('='));
  const bool only_padding = line.find_first_not_of('=', body.size()) == line.npos;
  return only_padding && line.size() % 4 == 0 &&
         std::ranges::any_of(body, [](char c) { return c >= 'a' && c <= 'z'; });
}

std::string masked_by_look(std::string_view command) {
  std::string result;
  const auto keep = [&](size_t length) {
    result += command.substr(0, length);
    command.remove_prefix(length);
  };
  const auto mask = [&](size_t length) {
    if (length > 0) result += kMask;
    command.remove_prefix(length);
  };
  while (!command.empty()) {
    const std::string_view word(command.begin(),
                                std::ranges::find_if_not(command, is_token_character));
    if (command.starts_with("://")) {
      keep(3);
      mask(url_login_length(command));
    } else if (const size_t gap = secret_separator_length(word, command.substr(word.size()))) {
      keep(word.size() + gap);
      mask(value_length(command));
    } else if (looks_like_token(word)) {
      mask(value_length(command));
    } else {
      keep(std::max<size_t>(word.size(), 1));
    }
  }
  return result;
}

// A short value or a path would be found where it is no secret.
std::string without_copies(std::string text, const Variables& unmasked) {
  for (const auto& [name, value] : unmasked) {
    if (value.size() < kShortestSecretToFind || value.starts_with('/')) continue;
    if (!contains(text, value) || !is_secret_name(name)) continue;
    for (size_t at = text.find(value); at != text.npos; at = text.find(value, at + kMask.size())) {
      text.replace(at, value.size(), kMask);
    }
  }
  return text;
}

}  // namespace

std::string masked_command(std::string_view command, const Variables& unmasked) {
  return masked_by_look(without_copies(std::string(command), unmasked));
}

std::string masked_value(std::string_view name, std::string_view value) {
  if (value.empty()) return {};
  if (is_secret_name(name) || contains(value, kKeyBlockStart)) return std::string(kMask);
  return masked_by_look(value);
}

Variables masked_variables(const Variables& unmasked) {
  Variables variables;
  for (const auto& [name, value] : unmasked) {
    variables[name] = masked_value(name, without_copies(value, unmasked));
  }
  return variables;
}

Variables parse_variables(std::string_view text) {
  Variables variables;
  std::string* last_value = nullptr;
  bool in_key_block = false;
  for (const std::string_view line : lines_of(text)) {
    const bool continues = last_value != nullptr && (in_key_block || is_base64_tail(line));
    if (is_assignment(line) && !continues) {
      const size_t equals = line.find('=');
      last_value = &variables[std::string(line.substr(0, equals))];
      *last_value = line.substr(equals + 1);
    } else if (last_value != nullptr && !line.empty()) {
      last_value->append("\n").append(line);
    }
    in_key_block =
        (in_key_block || contains(line, kKeyBlockStart)) && !contains(line, kKeyBlockEnd);
  }
  return variables;
}

std::string to_text(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += name + "=" + value + "\n";
  return text;
}

}  // namespace strop::runs
