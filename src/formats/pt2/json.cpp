#include "formats/pt2/json.h"

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "ir/limits.h"
#include "support/error.h"

namespace strop::formats::pt2 {
namespace {

struct BareWord {
  std::string_view spelling;
  double value;
};

constexpr auto kBareWords = std::to_array<BareWord>({
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
});

[[noreturn]] void fail_as_malformed(std::string_view cause) {
  fail("it is malformed ({}). Export the model again", cause);
}

template <typename T>
T element_as(simdjson::dom::element element, std::string_view expected) {
  T value{};
  if (element.get(value) != simdjson::SUCCESS) {
    fail_as_malformed(fmt::format("{} was expected", expected));
  }
  return value;
}

size_t string_length(std::string_view from_quote) {
  size_t end = 1;
  while (end < from_quote.size() && from_quote[end] != '"') end += from_quote[end] == '\\' ? 2 : 1;
  return std::min(end + 1, from_quote.size());
}

std::string with_bare_words_quoted(std::string_view text) {
  std::string strict;
  while (!text.empty()) {
    const auto* word = std::ranges::find_if(
        kBareWords, [&](const BareWord& bare) { return text.starts_with(bare.spelling); });
    if (word != kBareWords.end()) {
      strict += fmt::format("\"{}\"", word->spelling);
      text.remove_prefix(word->spelling.size());
      continue;
    }
    const size_t length = text.front() == '"' ? string_length(text) : 1;
    strict += text.substr(0, length);
    text.remove_prefix(length);
  }
  return strict;
}

}  // namespace

bool Json::has(std::string_view key) const {
  simdjson::dom::element member;
  return element_[key].get(member) == simdjson::SUCCESS && !member.is_null();
}

Json Json::operator[](std::string_view key) const {
  simdjson::dom::element member;
  if (element_[key].get(member) != simdjson::SUCCESS) {
    fail_as_malformed(fmt::format("'{}' is missing", key));
  }
  return Json(member);
}

std::vector<Json::Member> Json::members() const {
  std::vector<Member> all;
  for (const auto member : element_as<simdjson::dom::object>(element_, "an object")) {
    all.emplace_back(member.key, member.value);
  }
  return all;
}

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  for (const auto item : element_as<simdjson::dom::array>(element_, "a list"))
    all.emplace_back(item);
  return all;
}

Json::Member Json::choice() const {
  const std::vector<Member> all = members();
  if (all.size() != 1) fail_as_malformed(fmt::format("a union has {} members", all.size()));
  return all.front();
}

std::string Json::text() const {
  return std::string(element_as<std::string_view>(element_, "a string"));
}

std::int64_t Json::integer() const { return element_as<std::int64_t>(element_, "an integer"); }

double Json::real() const {
  for (const auto& [spelling, value] : kBareWords) {
    if (element_.is_string() && text() == spelling) return value;
  }
  return element_as<double>(element_, "a number");
}

bool Json::flag() const { return element_as<bool>(element_, "true or false"); }

JsonDocument::JsonDocument(std::string_view text) {
  const auto parse = [&](std::string_view json) {
    simdjson::error_code error = parser_.allocate(json.size(), limits::kMaxJsonNesting);
    if (error == simdjson::SUCCESS) error = parser_.parse(json.data(), json.size()).get(root_);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    return error;
  };
  if (text.empty()) fail_as_malformed("it is empty");
  if (parse(text) == simdjson::SUCCESS) return;

  // Few models have a bare word, so only now is it worth looking for them.
  const simdjson::error_code error = parse(with_bare_words_quoted(text));
  require(
      error != simdjson::DEPTH_ERROR,
      "it nests more than {} deep, which is the limit. Export the model with fewer nested blocks",
      limits::kMaxJsonNesting);
  if (error != simdjson::SUCCESS) fail_as_malformed("it is not JSON");
}

}  // namespace strop::formats::pt2
