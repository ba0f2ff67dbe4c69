#include "report/common/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace strop::report {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

}  // namespace

std::string styled(std::string_view text, Style style, bool colour) {
  constexpr std::array kCodes = {0, 1, 2, 32, 31, 33, 36};
  if (!colour || style == Style::Plain) return printable_lines(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(style)),
                     printable_lines(text));
}

std::string shortened(std::string_view text, size_t width) {
  if (width_of(text) <= width) return std::string(text);
  size_t start = text.size();
  for (size_t kept = 1; kept < width;) kept += starts_character(text[--start]) ? 1 : 0;
  return fmt::format("…{}", text.substr(start));
}

std::string wrapped(std::string_view lead, std::string_view text) {
  constexpr size_t kLineWidth = 100;
  const std::string safe = printable(text);
  const size_t indent = width_of(lead);
  std::string result(lead);
  size_t column = indent;
  for (const std::string_view word : split(safe, ' ')) {
    if (column > indent && column + 1 + width_of(word) > kLineWidth) {
      result += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += word;
    column += width_of(word);
  }
  return result + "\n";
}

Table::Cell::Cell(std::string_view content, Style look) : text(printable(content)), style(look) {}

std::string Table::render(bool colour) const {
  std::vector<size_t> widths(columns_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  std::vector<Cell> headings;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (widths[i] > 0) widths[i] = std::max(widths[i], width_of(columns_[i].heading));
    headings.emplace_back(columns_[i].heading, Style::Dim);
  }

  const auto render_row = [&](const std::vector<Cell>& row) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string gap(widths[i] - width_of(row[i].text), ' ');
      const std::string text = styled(row[i].text, row[i].style, colour && !row[i].text.empty());
      line += "  " + (columns_[i].align == Align::Right ? gap + text : text + gap);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line.empty() ? line : line + "\n";
  };
  std::string text = render_row(headings);
  for (const std::vector<Cell>& row : rows_) text += render_row(row);
  return text;
}

}  // namespace strop::report
