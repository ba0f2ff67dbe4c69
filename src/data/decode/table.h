#pragma once

// A CSV file as people save it: finds its delimiter, its title and header, and its decimal mark.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/decode/cells.h"
#include "data/options.h"

namespace strop::data {

/// Rows count from the first below the header.
class Table {
 public:
  /// Of `options` it follows those on the header and the decimal mark. A row that holds the label
  /// column's name is the header.
  Table(std::string_view file, const Options& options);

  size_t rows() const { return cells_.rows() - first_row_; }
  size_t columns() const { return is_numeric_.size(); }
  size_t line(size_t row) const { return cells_.line(first_row_ + row); }
  std::string_view cell(size_t row, size_t column) const {
    return cells_.at(first_row_ + row, column);
  }

  /// How many rows above the data are no header either.
  size_t title_rows() const { return first_row_ - (names_.empty() ? 0 : 1); }

  /// Empty without a header.
  const std::vector<std::string>& names() const { return names_; }

  /// For messages: "'ax'", or without a name its number from 1.
  std::string label_of(size_t column) const;
  std::string labels_of(std::span<const size_t> columns) const;

  /// pandas and R write the rows' own names first, under no name.
  bool starts_with_index() const { return names_.size() > 1 && names_.front().empty(); }

  /// Whether most of its cells are numbers.
  bool is_numeric(size_t column) const { return is_numeric_[column]; }

  /// The columns that `text` means: a name, a number from 1, or a range like 2-4.
  std::vector<size_t> columns_called(std::string_view text) const;

  /// Fails if these columns mix both marks, or leave it open.
  DecimalMark decimal_mark_of(std::span<const size_t> columns) const;

  /// Row by row. Fails on a cell that is empty or no number.
  std::vector<double> numbers(std::span<const size_t> columns, DecimalMark mark) const;

  /// Fails on a cell that is empty.
  std::vector<std::string> texts(size_t column) const;

 private:
  Table(const std::string& text, const Options& options, std::in_place_t);

  void find_numeric_columns();
  std::optional<size_t> find_header(const Options& options) const;
  size_t filled_cells(size_t row) const;
  size_t numbers_in_row(size_t row) const;

  char delimiter_;
  Cells cells_;
  std::optional<DecimalMark> given_mark_;
  std::vector<bool> is_numeric_;
  size_t first_row_ = 0;
  std::vector<std::string> names_;
};

}  // namespace strop::data
