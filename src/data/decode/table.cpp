#include "data/decode/table.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "data/decode/number.h"
#include "data/limits.h"
#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

// A title and a header are looked for this far down.
constexpr size_t kMostLeadingRows = 32;

// No text holds it, so each line is one cell.
constexpr char kNoDelimiter = '\0';

std::string text_of_table(std::string_view file) {
  require(std::ssize(file) <= kMaxTableBytes,
          "a table may take {}, which is the limit. Keep fewer rows", format_bytes(kMaxTableBytes));
  std::string text(file);
  apply_byte_order_mark(text);
  require(text.find('\0') == std::string::npos,
          "it is not text, nor a .npy, .npz, WAV, PNG or JPEG file. Convert it to one of them");
  // DOS ends a file with this.
  if (text.ends_with('\x1A')) text.pop_back();
  return text;
}

// The width of most rows. Of widths that are as common the later wins, since titles come first.
size_t usual_width(const Cells& cells) {
  std::map<size_t, size_t> counts;
  size_t usual = 0;
  for (size_t row = 0; row < cells.rows(); ++row) {
    if (++counts[cells.width(row)] >= counts[usual]) usual = cells.width(row);
  }
  return usual;
}

// A comma may be a decimal mark and a space a part of a name, so they come last.
char delimiter_of(std::string_view text, const Options& options) {
  constexpr size_t kSampleBytes = 1 << 20;
  const size_t sample_end = text.find_first_of("\r\n", kSampleBytes);
  const std::string sample = std::string(text.substr(0, sample_end)) + '\n';
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (sample.find(delimiter) == std::string::npos) continue;
    const Cells cells(sample, delimiter, false);
    if (usual_width(cells) < 2) continue;
    const size_t last = cells.rows() - 1;
    if (delimiter == ',' && options.decimal_mark == DecimalMark::Comma && !contains(sample, "\"")) {
      continue;
    }
    const size_t width = cells.width(last);
    if (delimiter != ' ' || (width > 1 && is_number(cells.at(last, width - 1)))) return delimiter;
  }
  // One column: a spreadsheet may have put empty ones beside it.
  for (const char delimiter : {'\t', ';', ','}) {
    const std::string_view last_line = trim(sample).substr(trim(sample).find_last_of("\r\n") + 1);
    if (last_line.ends_with(delimiter)) return delimiter;
  }
  return kNoDelimiter;
}

// numpy.savetxt starts its header with "#", which spaces may make a cell of its own.
std::vector<std::string> names_in_row(const Cells& cells, size_t row, size_t count) {
  const size_t first = cells.at(row, 0) == "#" && cells.width(row) > count ? 1 : 0;
  std::vector<std::string> names;
  for (size_t i = 0; i < count; ++i) names.emplace_back(cells.at(row, first + i));
  if (names.front().starts_with("# ")) names.front().erase(0, 2);
  return names;
}

// A first row of these is data, which must not pass for a header.
bool marks_missing(std::string_view cell) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"NA", "N/A", "#N/A", "NULL", "NONE", "?", "-"});
  return std::ranges::count(kMarks, upper_case(cell)) > 0;
}

// pandas names columns 0, 1, 2 and so on, unless it is told otherwise.
bool counts_from_zero(const Cells& cells, size_t row, size_t first_column, size_t end) {
  for (size_t column = first_column; column < end; ++column) {
    if (cells.at(row, column) != std::to_string(column - first_column)) return false;
  }
  return end > first_column + 1;
}

}  // namespace

Table::Table(std::string_view file, const Options& options)
    : Table(text_of_table(file), options, std::in_place) {}

Table::Table(const std::string& text, const Options& options, std::in_place_t)
    : delimiter_(delimiter_of(text, options)),
      cells_(text, delimiter_, true),
      given_mark_(options.decimal_mark) {
  require(cells_.rows() > 0, "it is empty. Save it again");
  find_numeric_columns();
  if (const std::optional<size_t> header = find_header(options)) {
    first_row_ = *header + 1;
    // Most rows may lack their last cells, which must not hide those columns.
    if (cells_.at(*header, 0) != "#")
      is_numeric_.resize(std::max(columns(), cells_.width(*header)));
    names_ = names_in_row(cells_, *header, columns());
  } else if (std::ranges::count(is_numeric_, true) > 0) {
    while (first_row_ < std::min(kMostLeadingRows, cells_.rows() - 1) &&
           numbers_in_row(first_row_) == 0 && filled_cells(first_row_) <= (columns() + 1) / 2) {
      ++first_row_;
    }
  }
  require(rows() > 0, "it has a header, but no rows. Save it again");
  require(rows() <= kMaxTableCells / columns(),
          "it has over {} cells, which is the limit. Keep fewer rows", with_commas(kMaxTableCells));
  for (size_t row = 0; row < rows(); ++row) {
    const size_t width = cells_.width(first_row_ + row);
    require(width <= columns(),
            "line {} has {} cells, but the others have {}. Mend that line, or quote a cell that "
            "holds the delimiter",
            line(row), width, columns());
  }
}

// The rows at the end are the least likely to be a title.
void Table::find_numeric_columns() {
  constexpr size_t kSampledRows = 200;
  is_numeric_.resize(usual_width(cells_));
  const size_t first = cells_.rows() - std::min(kSampledRows, (cells_.rows() + 1) / 2);
  for (size_t column = 0; column < columns(); ++column) {
    std::int64_t lead = 0;
    for (size_t row = first; row < cells_.rows(); ++row) {
      const std::string_view text = cells_.at(row, column);
      if (!text.empty()) lead += is_number(text) ? 1 : -1;
    }
    is_numeric_[column] = lead >= 0;
  }
}

size_t Table::filled_cells(size_t row) const {
  size_t filled = 0;
  for (size_t i = 0; i < cells_.width(row); ++i) filled += cells_.at(row, i).empty() ? 0 : 1;
  return filled;
}

size_t Table::numbers_in_row(size_t row) const {
  size_t numbers = 0;
  for (size_t i = 0; i < std::min(columns(), cells_.width(row)); ++i) {
    numbers += is_numeric_[i] && (is_number(cells_.at(row, i)) || marks_missing(cells_.at(row, i)))
                   ? 1
                   : 0;
  }
  return numbers;
}

// The header is the last wide row of names before the first wide row with numbers.
std::optional<size_t> Table::find_header(const Options& options) const {
  if (options.has_header == false) return std::nullopt;
  const bool has_numbers = std::ranges::count(is_numeric_, true) > 0;
  const auto is_blank = [&](size_t column) { return cells_.at(0, column).empty(); };
  std::optional<size_t> header;
  for (size_t row = 0; row < std::min(kMostLeadingRows, cells_.rows()); ++row) {
    const bool has_index = row == 0 && is_blank(0) && counts_from_zero(cells_, 0, 1, columns() - 1);
    if (has_index) return row;
    const bool may_head_series = columns() == 2 && cells_.at(row, 0).empty();
    if (filled_cells(row) <= columns() / 2 && !may_head_series) {
      // A row with gaps is no title once the header is past.
      if (header && numbers_in_row(row) > 0) break;
      continue;
    }
    for (size_t i = 0; !options.label_column.empty() && i < cells_.width(row); ++i) {
      if (cells_.at(row, i) == options.label_column && !is_number(options.label_column)) return row;
    }
    if (has_numbers && numbers_in_row(row) == 0) {
      if (!header || filled_cells(row) >= filled_cells(*header)) header = row;
      continue;
    }
    if (header) break;
    if (options.has_header == true) return row;
    require(columns() < 3 || cells_.rows() == 1 || !counts_from_zero(cells_, row, 0, columns()),
            "line {} counts 0, 1, 2, as the header that pandas writes does. Say which it is, with "
            "--header yes or --header no",
            cells_.line(row));
    break;
  }
  return header;
}

std::string Table::label_of(size_t column) const {
  return names_.empty() || names_[column].empty() ? std::to_string(column + 1)
                                                  : "'" + printable(names_[column]) + "'";
}

std::string Table::labels_of(std::span<const size_t> columns) const {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> labels;
  for (const size_t column : columns.first(std::min(columns.size(), kMostListed))) {
    labels.push_back(label_of(column));
  }
  if (columns.size() > kMostListed) labels.back() = "… " + label_of(columns.back());
  return join(labels, ", ");
}

std::vector<size_t> Table::columns_called(std::string_view text) const {
  std::vector<size_t> exact;
  std::vector<size_t> in_any_case;
  for (size_t column = 0; column < names_.size(); ++column) {
    if (names_[column] == text) exact.push_back(column);
    if (upper_case(names_[column]) == upper_case(text)) in_any_case.push_back(column);
  }
  if (exact.size() == 1) return exact;
  require(in_any_case.size() <= 1, "several columns are called '{}'. Give their numbers, from 1",
          printable(text));
  if (!in_any_case.empty()) return in_any_case;
  const size_t dash = text.find('-');
  const std::int64_t first = parse_count(text.substr(0, dash)).value_or(0);
  const std::int64_t last =
      dash == std::string_view::npos ? first : parse_count(text.substr(dash + 1)).value_or(0);
  const bool exists = first >= 1 && first <= last && last <= std::ssize(is_numeric_);
  std::vector<size_t> found(exists ? last - first + 1 : columns());
  std::iota(found.begin(), found.end(), exists ? first - 1 : 0);
  require(exists, "it has no column '{}'. Choose from {}{}", printable(text), labels_of(found),
          names_.empty() ? ", or add --header yes if the first row names them" : "");
  return found;
}

DecimalMark Table::decimal_mark_of(std::span<const size_t> columns) const {
  if (given_mark_) return *given_mark_;
  const auto place = [&](size_t row, size_t column) {
    return fmt::format("line {} has '{}'", line(row), printable(cell(row, column)));
  };
  std::string only_point;
  std::string only_comma;
  std::string either;
  for (size_t row = 0; row < rows(); ++row) {
    for (const size_t column : columns) {
      const std::string_view text = cell(row, column);
      const bool has_comma = contains(text, ",");
      if (!has_comma && (!only_point.empty() || !contains(text, "."))) continue;
      const bool as_point = number_in(text, DecimalMark::Point).has_value();
      const bool as_comma = number_in(text, DecimalMark::Comma).has_value();
      if (as_point && !as_comma && only_point.empty()) only_point = place(row, column);
      if (as_comma && !as_point && only_comma.empty()) only_comma = place(row, column);
      // Points that may group thousands are decimal points, unless semicolons hint otherwise.
      const bool is_open = as_point && as_comma && (has_comma || delimiter_ == ';');
      if (is_open && either.empty()) either = place(row, column);
    }
  }
  require(only_point.empty() || only_comma.empty(),
          "{}, but {}. Write all numbers with one decimal mark", only_point, only_comma);
  require(either.empty() || !only_point.empty() || !only_comma.empty(),
          "{}, in which the mark may be decimal or group thousands. Say which is decimal, with "
          "--decimal point or --decimal comma",
          either);
  return only_comma.empty() ? DecimalMark::Point : DecimalMark::Comma;
}

std::vector<double> Table::numbers(std::span<const size_t> columns, DecimalMark mark) const {
  std::vector<double> numbers;
  for (size_t row = 0; row < rows(); ++row) {
    for (const size_t column : columns) {
      const std::string_view text = cell(row, column);
      if (const std::optional<double> number = number_in(text, mark)) {
        numbers.push_back(*number);
        continue;
      }
      require(!text.empty(),
              "line {}, column {}: the cell is empty. Fill it, or write nan if the model takes "
              "missing values",
              line(row), label_of(column));
      fail("line {}, column {}: '{}' is not a number. {}", line(row), label_of(column),
           printable(text.substr(0, 80)),
           row == 0 && names_.empty() ? "Add --header yes if that line names the columns"
                                      : "Mend that cell, or remove the line");
    }
  }
  return numbers;
}

std::vector<std::string> Table::texts(size_t column) const {
  std::vector<std::string> texts;
  for (size_t row = 0; row < rows(); ++row) {
    if (texts.emplace_back(cell(row, column)).empty()) {
      fail("line {}, column {}: the cell is empty. Fill it, or remove the line", line(row),
           label_of(column));
    }
  }
  return texts;
}

}  // namespace strop::data
