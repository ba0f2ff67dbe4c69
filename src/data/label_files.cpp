// Labels in a file of their own: an array, an archive or a table.

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>

#include "data/decode/npz.h"
#include "data/labels.h"
#include "data/pieces.h"
#include "formats/npy/npy.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace strop::data {
namespace {

using Texts = std::vector<std::string>;

GivenLabels labels_in_array(std::string_view file) {
  if (std::optional<Texts> texts = formats::decode_texts(file)) return std::move(*texts);
  return formats::decode_npy(file);
}

GivenLabels labels_in_archive(std::string_view file, const Source& source, const Samples& samples,
                              std::int64_t items, Journal& journal) {
  Npz archive(file);
  // The same archive often holds the samples.
  if (source.key.empty() && samples.name.starts_with(source.path + ":")) {
    archive.forget(samples.name.substr(source.path.size() + 1));
  }
  const std::string key =
      !source.key.empty()
          ? archive.checked(source.key)
          : archive.only_key(
                source.path, fmt::format("label {}", counted(items, "sample")),
                [&](const Shape& shape) { return !shape.empty() && shape[0] == items; });
  journal.note(fmt::format("the array '{}'", printable(key)));
  return with_context(printable(key), [&] { return labels_in_array(archive.unpack(key)); });
}

// The ways in which a table may name a file: by its path below the folder, or by its name with or
// without the suffix. A name that several files have stands for none of them.
class FileNames {
 public:
  explicit FileNames(const Samples& samples) {
    for (size_t index = 0; samples.is_folder && index < samples.files.size(); ++index) {
      const std::filesystem::path path = samples.files[index].path;
      const std::filesystem::path below = path.lexically_relative(samples.name);
      for (const std::filesystem::path& name : {path, below, path.filename(), path.stem()}) {
        const auto [entry, is_new] = indices_.emplace(name.generic_string(), index);
        if (entry->second != index) entry->second.reset();
      }
    }
  }

  std::optional<size_t> find(std::string_view cell) const {
    std::string name = replace_all(cell, "\\", "/");
    for (; !indices_.contains(name); name.erase(0, name.find('/') + 1)) {
      if (!contains(name, "/")) return std::nullopt;
    }
    return indices_.at(name);
  }

 private:
  std::map<std::string, std::optional<size_t>> indices_;
};

// The column that names the most files. One of numbers must name all, since labels may look alike.
std::optional<size_t> column_of_files(const Table& table, const FileNames& names, size_t files) {
  std::optional<size_t> best;
  size_t most = 0;
  for (size_t column = 0; table.columns() > 1 && column < table.columns(); ++column) {
    std::set<size_t> named;
    for (size_t row = 0; row < table.rows(); ++row) {
      if (const auto index = names.find(table.cell(row, column))) named.insert(*index);
    }
    if (named.size() > most && (named.size() == files || !table.is_numeric(column))) {
      most = named.size();
      best = column;
    }
  }
  return best;
}

Texts labels_by_file(const Table& table, size_t file_column, size_t label_column,
                     const FileNames& names, const Samples& samples) {
  Texts labels(samples.files.size());
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::optional<size_t> index = names.find(table.cell(row, file_column));
    if (!index) continue;
    const std::string_view label = table.cell(row, label_column);
    require(labels[*index].empty() || labels[*index] == label,
            "line {} gives {} a second label. Keep one", table.line(row),
            samples.files[*index].path);
    labels[*index] = label;
  }
  for (size_t index = 0; index < labels.size(); ++index) {
    require(!labels[index].empty(), "it has no label for {}. Add one, or move that file away",
            samples.files[index].path);
  }
  return labels;
}

// Above a column of text, only the count shows that there is a title or a header.
void drop_headings(Texts& labels, std::int64_t wanted, Journal& journal) {
  constexpr std::int64_t kMostHeadings = 4;
  const std::int64_t extra = std::ssize(labels) - wanted;
  if (extra <= 0 || extra > kMostHeadings) return;
  const auto first = labels.begin() + extra;
  if (std::find_first_of(first, labels.end(), labels.begin(), first) != labels.end()) return;
  journal.note("skipped as headings: " + listed({labels.begin(), first}));
  labels.erase(labels.begin(), first);
}

GivenLabels labels_in_table(const Table& table, const Samples& samples, std::int64_t items,
                            const Options& options, Journal& journal) {
  const FileNames names(samples);
  const std::optional<size_t> file_column = column_of_files(table, names, samples.files.size());
  std::vector<size_t> columns(table.columns());
  std::iota(columns.begin(), columns.end(), 0);
  std::erase_if(columns, [&](size_t column) {
    return column == file_column || (column == 0 && table.starts_with_index());
  });
  if (!options.label_column.empty()) {
    journal.use("--label-column");
    columns = {table.columns_called(options.label_column).front()};
  }
  if (columns.size() != 1) {
    const auto is_numeric = [&](size_t column) { return table.is_numeric(column); };
    const bool may_be_rows = !file_column && std::ranges::all_of(columns, is_numeric);
    const std::vector<double> numbers = may_be_rows
                                            ? table.numbers(columns, table.decimal_mark_of(columns))
                                            : std::vector<double>();
    require(may_be_rows && std::ranges::all_of(numbers, [](double x) { return x >= 0 && x <= 1; }),
            "it has the columns {}. Say which holds the labels, with --label-column",
            table.labels_of(columns));
    journal.note("a row of scores for each sample");
    return Tensor::of<float>({static_cast<std::int64_t>(table.rows()), std::ssize(columns)},
                             {numbers.begin(), numbers.end()});
  }
  journal.note("the column " + table.label_of(columns.front()));
  if (file_column) {
    journal.note("matched to the files by the column " + table.label_of(*file_column));
    return labels_by_file(table, *file_column, columns.front(), names, samples);
  }
  Texts labels = table.texts(columns.front());
  if (table.names().empty() && options.has_header != false) {
    const std::int64_t wanted = samples.is_folder ? std::ssize(samples.files) : items;
    if (!table.is_numeric(columns.front())) drop_headings(labels, wanted, journal);
    // pandas heads a column that has no name with 0.
    require(std::ssize(labels) != wanted + 1 || std::ssize(labels) == items,
            "it has {} for {}. Add --header yes if the first row is a heading, or remove a row",
            counted(std::ssize(labels), "label"),
            counted(wanted, samples.is_folder ? "file" : "sample"));
  }
  if (samples.is_folder) journal.note("matched to the files in the order of their names");
  return labels;
}

}  // namespace

GivenLabels labels_in(std::string_view file, const Source& source, const Samples& samples,
                      std::int64_t items, const Options& options, Journal& journal) {
  return with_context(source.path, [&]() -> GivenLabels {
    const FileKind kind = kind_of(source.path, file);
    if (kind == FileKind::Array) return labels_in_array(file);
    if (kind == FileKind::Archive) return labels_in_archive(file, source, samples, items, journal);
    require(kind == FileKind::Table, "it is {}. Give labels as a table, a .npy or a .npz file",
            name_of(kind));
    return labels_in_table(read_table(file, options, journal), samples, items, options, journal);
  });
}

GivenLabels read_labels(const Source& source, const Samples& samples, std::int64_t items,
                        const Options& options, Journal& journal) {
  if (source.array) return *source.array;
  if (!source.texts.empty()) return source.texts;
  return labels_in(MappedFile(source.path).text(), source, samples, items, options, journal);
}

}  // namespace strop::data
