#pragma once

// Delimited text as rows of cells, through libcsv.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strop::data {

/// Rows without content are left out, and so are the empty cells that end a row.
class Cells {
 public:
  /// A space as the `delimiter` stands for any run of them. Fails on a quote that never closes,
  /// unless `text` is only the start of a file.
  Cells(std::string_view text, char delimiter, bool is_whole_file);

  size_t rows() const { return rows_.size(); }
  size_t width(size_t row) const { return rows_[row].end - first_cell(row); }
  size_t line(size_t row) const { return rows_[row].line; }

  /// Without quotes and outer spaces. Empty beyond the row's width.
  std::string_view at(size_t row, size_t column) const;

 private:
  struct Row {
    std::uint32_t end;  ///< In `cell_ends_`.
    std::uint32_t line;
  };

  size_t first_cell(size_t row) const { return row == 0 ? 0 : rows_[row - 1].end; }
  size_t start_of(size_t cell) const { return cell == 0 ? 0 : cell_ends_[cell - 1]; }
  void add_cell(std::string_view cell);
  void end_row();

  char delimiter_;
  std::uint32_t line_ = 0;
  std::string contents_;
  std::vector<std::uint32_t> cell_ends_;  ///< In `contents_`.
  std::vector<Row> rows_;
};

}  // namespace strop::data
