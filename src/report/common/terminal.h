#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strop::report {

enum class Style { Plain, Bold, Dim, Good, Bad, Warning, Accent };

/// `text`, made printable, and with `colour` wrapped in the style's escape codes.
std::string styled(std::string_view text, Style style, bool colour);

/// At most `width` characters, with "…" for what is cut from the front. Paths end in what matters.
std::string shortened(std::string_view text, size_t width);

/// Breaks `text` at spaces into lines of about 100 columns. `lead` starts the first, and the others
/// are indented to match.
std::string wrapped(std::string_view lead, std::string_view text);

/// Columns as wide as their contents.
class Table {
 public:
  enum class Align { Left, Right };

  struct Column {
    std::string heading;
    Align align = Align::Left;
  };

  struct Cell {
    Cell(std::string_view content, Style look = Style::Plain);
    Cell(const std::string& content) : Cell(std::string_view(content)) {}
    Cell(const char* content) : Cell(std::string_view(content)) {}

    std::string text;
    Style style;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add_row(std::vector<Cell> cells) { rows_.push_back(std::move(cells)); }

  /// Indented by two. A column without content is left out, and so is a blank row of headings.
  std::string render(bool colour) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace strop::report
