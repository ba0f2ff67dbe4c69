#include "data/decode/number.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "support/text.h"

namespace strop::data {
namespace {

constexpr std::string_view kTypesetMinus = "\u2212";

std::optional<double> plain_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

// "1,234,567", but not "0,123" or "12,34".
bool is_grouped(std::string_view digits, char separator) {
  const std::vector<std::string_view> groups = split(digits, separator);
  const std::string_view first = groups.front();
  return !first.empty() && first.size() <= 3 && first.front() != '0' &&
         std::ranges::all_of(first, is_digit) &&
         std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
           return group.size() == 3 && std::ranges::all_of(group, is_digit);
         });
}

std::optional<double> unsigned_number(std::string_view cell, DecimalMark mark) {
  const char decimal = mark == DecimalMark::Point ? '.' : ',';
  const char thousands = mark == DecimalMark::Point ? ',' : '.';
  std::string text(cell);
  if (text.find(thousands) != std::string::npos) {
    const size_t fraction = text.find(decimal);
    if (!is_grouped(cell.substr(0, fraction), thousands)) return std::nullopt;
    if (text.find(thousands, fraction) != std::string::npos) return std::nullopt;
    std::erase(text, thousands);
  }
  std::ranges::replace(text, decimal, '.');
  return text.starts_with('-') ? std::nullopt : plain_number(text);
}

}  // namespace

std::optional<double> number_in(std::string_view cell, DecimalMark mark) {
  if (mark == DecimalMark::Point) {
    if (const std::optional<double> number = plain_number(cell)) return number;
  }
  if (const std::string word = upper_case(cell); word == "TRUE" || word == "FALSE") {
    return word == "TRUE" ? 1 : 0;
  }
  const size_t minus = cell.starts_with('-')             ? 1
                       : cell.starts_with(kTypesetMinus) ? kTypesetMinus.size()
                                                         : 0;
  const std::optional<double> size =
      unsigned_number(cell.substr(cell.starts_with('+') ? 1 : minus), mark);
  return size && minus > 0 ? std::optional(-*size) : size;
}

bool is_number(std::string_view cell) {
  return number_in(cell, DecimalMark::Point) || number_in(cell, DecimalMark::Comma);
}

}  // namespace strop::data
