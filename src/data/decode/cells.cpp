#include "data/decode/cells.h"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>

#include "data/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {

Cells::Cells(std::string_view text, char delimiter, bool is_whole_file) : delimiter_(delimiter) {
  // libcsv would otherwise grow its buffer by 128 bytes at a time.
  constexpr size_t kBufferStep = 1 << 20;
  const auto ends_cell = [&](char letter) {
    return letter == delimiter || letter == '\n' || letter == '\r';
  };
  require(std::ranges::count_if(text, ends_cell) <= kMaxTableCells,
          "it has over {} cells, which is the limit. Keep fewer rows", with_commas(kMaxTableCells));

  csv_parser parser = {};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  csv_set_blk_size(&parser, kBufferStep);
  const auto on_cell = [](void* cell, size_t size, void* self) {
    static_cast<Cells*>(self)->add_cell({static_cast<const char*>(cell), size});
  };
  const auto on_row = [](int, void* self) { static_cast<Cells*>(self)->end_row(); };

  // It is given one line at a time, since it does not count them.
  while (!text.empty()) {
    size_t length = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
    if (text.substr(length - 1).starts_with("\r\n")) ++length;
    ++line_;
    if (csv_parse(&parser, text.data(), length, on_cell, on_row, this) != length) {
      throw std::bad_alloc();
    }
    text.remove_prefix(length);
  }
  if (!is_whole_file) return;
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, on_cell, on_row, this) != 0) {
    fail("a quote after line {} never closes. Close it, or remove it",
         rows_.empty() ? 0 : rows_.back().line);
  }
}

std::string_view Cells::at(size_t row, size_t column) const {
  if (column >= width(row)) return {};
  const size_t cell = first_cell(row) + column;
  return std::string_view(contents_).substr(start_of(cell), cell_ends_[cell] - start_of(cell));
}

void Cells::add_cell(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  if (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(kNoBreakSpace.size());
  if (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(kNoBreakSpace.size());
  cell = trim(cell);
  if (cell.empty() && delimiter_ == ' ') return;
  contents_ += cell;
  cell_ends_.push_back(contents_.size());
}

void Cells::end_row() {
  const size_t first = first_cell(rows_.size());
  while (cell_ends_.size() > first && cell_ends_.back() == start_of(cell_ends_.size() - 1)) {
    cell_ends_.pop_back();
  }
  if (cell_ends_.size() > first) {
    rows_.push_back({static_cast<std::uint32_t>(cell_ends_.size()), line_});
  }
}

}  // namespace strop::data
