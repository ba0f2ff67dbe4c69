// A table's columns and rows, on their way into a port.

#include <algorithm>
#include <numeric>
#include <set>

#include "data/pieces.h"
#include "data/recording.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

using Columns = std::vector<size_t>;

Columns columns_in(const Table& table, const std::vector<std::string>& list) {
  Columns columns;
  for (const std::string& item : list) {
    std::ranges::copy(table.columns_called(item), std::back_inserter(columns));
  }
  return columns;
}

// Without --label-column, a column of text counts if it holds nothing but the classes' names.
std::optional<size_t> label_column_of(const Table& table, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (port.is_output) return std::nullopt;
  if (!options.label_column.empty()) {
    // The column may be meant for the table of --labels.
    const bool is_here = std::ranges::count(table.names(), options.label_column) > 0;
    if (options.has_labels_apart && !is_here) return std::nullopt;
    journal.use("--label-column");
    return table.columns_called(options.label_column).front();
  }
  const std::vector<std::string>& classes =
      options.classes.empty() ? port.classes : options.classes;
  const std::set<std::string_view> known(classes.begin(), classes.end());
  Columns found;
  for (size_t column = 0; column < table.columns(); ++column) {
    bool holds_classes = !table.is_numeric(column);
    for (size_t row = 0; holds_classes && row < table.rows(); ++row) {
      holds_classes = known.contains(table.cell(row, column));
    }
    if (holds_classes) found.push_back(column);
  }
  if (found.size() != 1) return std::nullopt;
  journal.use("--classes");
  return found.front();
}

// What is not a feature: the index that pandas writes under no name, and what the user drops.
Columns remaining_columns(const Table& table, std::optional<size_t> labels,
                          const Reading& reading) {
  const auto& [port, options, journal] = reading;
  Columns columns(table.columns());
  std::iota(columns.begin(), columns.end(), 0);
  std::set<size_t> dropped;
  if (labels) dropped.insert(*labels);
  if (!port.is_output && !options.columns.empty()) {
    journal.use("--columns");
    columns = columns_in(table, options.columns);
  } else if (table.starts_with_index()) {
    journal.note("the first column, which has no name, left out");
    dropped.insert(0);
  }
  if (!port.is_output && !options.dropped_columns.empty()) {
    journal.use("--drop-columns");
    for (const size_t column : columns_in(table, options.dropped_columns)) dropped.insert(column);
  }
  std::erase_if(columns, [&](size_t column) { return dropped.contains(column); });
  require(!columns.empty(), "no column is left for {}. Drop fewer", port.text());
  return columns;
}

Columns columns_for(const Table& table, std::optional<size_t> labels, const Reading& reading) {
  const Port& port = reading.port;
  // A model from a data frame has an input for each column.
  const auto is_column = [&](const std::string& name) {
    return std::ranges::count(table.names(), name) > 0;
  };
  if (port.all_names.size() > 1 && std::ranges::all_of(port.all_names, is_column)) {
    return table.columns_called(port.name);
  }
  require(!port.shares_its_source,
          "the model has several {}s, and this table has no column named for each of {}. Give a "
          "file for each",
          port.is_output ? "output" : "input", listed(port.all_names));
  const Columns columns = remaining_columns(table, labels, reading);
  for (const size_t column : columns) {
    require(table.is_numeric(column),
            "the column {} holds text, such as '{}' on line {}. Name it with --label-column if "
            "those are the labels, or else with --drop-columns",
            table.label_of(column), printable(table.cell(table.rows() - 1, column).substr(0, 80)),
            table.line(table.rows() - 1));
  }
  return columns;
}

// A row fills a call, or one entry of its batch.
bool rows_are_samples(std::int64_t columns, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const Shape& shape = port.type.shape;
  if (port.signal || options.rows_are_steps == true) return false;
  if (options.hop && !options.rows_are_steps && !port.is_output) return false;
  return columns == port.type.elements() ||
         (!shape.empty() && columns * shape.front() == port.type.elements());
}

[[noreturn]] void fail_on_width(const Table& table, const Columns& columns, const Port& port) {
  const bool may_be_flat = without_ones(port.type.shape).size() == 1 && columns.size() > 1 &&
                           port.type.elements() % std::ssize(columns) == 0;
  fail(
      "it has {} ({}), which do not fit {}. Choose some with --columns or --drop-columns, and "
      "name the labels with --label-column{}",
      counted(std::ssize(columns), "column"), table.labels_of(columns), port.text(),
      may_be_flat ? "; or if a call takes several rows, add --rows steps" : "");
}

// No window holds rows of two labels.
Piece piece_of_steps(const std::vector<double>& values, const std::vector<std::string>& labels,
                     const Window& window, const Reading& reading) {
  const std::int64_t rows = std::ssize(values) / window.channels;
  const bool has_runs = !labels.empty() && !reading.port.signal && reading.options.wants_labels;
  Numbers numbers = {.items = 0};
  std::vector<std::string> window_labels;
  for (std::int64_t first = 0; first < rows;) {
    std::int64_t end = has_runs ? first + 1 : rows;
    while (end < rows && labels[end] == labels[first]) ++end;
    const auto run =
        std::span(values).subspan(first * window.channels, (end - first) * window.channels);
    const std::int64_t count = add_windows(run, window, false, reading, numbers);
    if (has_runs) window_labels.insert(window_labels.end(), count, labels[first]);
    first = end;
  }
  require(
      numbers.items > 0,
      "it has {}, too few {}for one call of {}. Give a longer recording, or add --remainder pad",
      counted(rows, "row"), has_runs ? "with one label " : "", reading.port.text());
  reading.journal.note(has_runs ? "rows as time steps, and each run of one label by itself"
                                : "rows as time steps");
  Piece piece = piece_of_windows(std::move(numbers), window, reading);
  piece.labels = std::move(window_labels);
  return piece;
}

}  // namespace

Table read_table(std::string_view file, const Options& options, Journal& journal) {
  Table table(file, options);
  journal.use("--header");
  journal.use("--decimal");
  journal.count("title rows skipped", static_cast<std::int64_t>(table.title_rows()));
  return table;
}

Piece piece_of_table(const Table& table, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const std::optional<size_t> label_column = label_column_of(table, reading);
  const Columns columns = columns_for(table, label_column, reading);
  const auto width = std::ssize(columns);
  const auto rows = static_cast<std::int64_t>(table.rows());
  journal.use("--rows");
  const bool are_samples = rows_are_samples(width, reading);
  const bool may_be_steps = !are_samples && options.rows_are_steps != false;
  const std::optional<Window> window =
      may_be_steps ? window_for(width, options.rows_are_steps == true, reading) : std::nullopt;
  if (!are_samples && !window) fail_on_width(table, columns, port);

  require_room_for(rows, width);
  const DecimalMark mark = table.decimal_mark_of(columns);
  std::vector<double> values = table.numbers(columns, mark);
  journal.note(fmt::format("the column{} {}", width == 1 ? "" : "s", table.labels_of(columns)));
  if (!table.names().empty()) {
    std::vector<std::string> names;
    for (const size_t column : columns) names.push_back(table.names()[column]);
    journal.set_columns(std::move(names));
  }
  if (mark == DecimalMark::Comma) journal.note("decimal commas");
  std::vector<std::string> labels;
  if (label_column) {
    journal.note(fmt::format("the column {} as labels", table.label_of(*label_column)));
    labels = table.texts(*label_column);
  }
  if (window) return piece_of_steps(values, labels, *window, reading);
  journal.note("rows as samples");
  return {scaled({.items = rows, .values = std::move(values), .channels = width}, reading),
          std::move(labels)};
}

}  // namespace strop::data
