#include "data/samples.h"

#include <algorithm>
#include <filesystem>

#include "data/array_shapes.h"
#include "data/decode/npz.h"
#include "data/folder.h"
#include "data/pieces.h"
#include "formats/npy/npy.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::data {
namespace {

std::string key_for(const Npz& archive, const Source& source, const Port& port) {
  const std::vector<std::string>& keys = archive.keys();
  const auto has = [&](const std::string& key) { return std::ranges::count(keys, key) > 0; };
  if (!source.key.empty()) return archive.checked(source.key);
  if (has(port.name)) return port.name;
  if (has(port.other_name)) return port.other_name;
  if (port.shares_its_source) {
    // numpy.savez numbers the arrays that it is given without names.
    const std::string numbered = fmt::format("arr_{}", port.position);
    require(keys.size() == port.all_names.size() && has(numbered),
            "it holds {}, but nothing called '{}'. Name its arrays {}, or give each as {}:KEY",
            listed(keys), printable(port.name), listed(port.all_names), source.path);
    return numbered;
  }
  if (keys.size() == 1) return keys.front();
  return archive.only_key(source.path, "fit " + port.text(), [&](const Shape& shape) {
    return calls_in(shape, port.type.shape).has_value();
  });
}

// `name` gets the key that is chosen.
Tensor array_in(std::string_view file, FileKind kind, const Source& source, const Reading& reading,
                std::string& name) {
  if (kind == FileKind::Array) return formats::decode_npy(file);
  const Npz archive(file);
  const std::string key = key_for(archive, source, reading.port);
  name = source.path + ":" + key;
  reading.journal.note(fmt::format("the array '{}'", printable(key)));
  return with_context(printable(key), [&] { return formats::decode_npy(archive.unpack(key)); });
}

bool holds_arrays(FileKind kind) { return kind == FileKind::Array || kind == FileKind::Archive; }

bool has_named_parts(FileKind kind) { return kind == FileKind::Archive || kind == FileKind::Table; }

Piece piece_of(std::string_view file, FileKind kind, const Source& source, const Reading& reading) {
  if (kind == FileKind::Sound) return piece_of_sound(file, source.path, reading);
  if (kind == FileKind::Image) return piece_of_image(file, reading);
  if (kind == FileKind::Table) {
    return piece_of_table(read_table(file, reading.options, reading.journal), reading);
  }
  std::string name;
  const Tensor array = array_in(file, kind, source, reading, name);
  std::optional<Piece> changed = changed_array(array, reading);
  return changed ? std::move(*changed) : piece_of_array(array, reading.port);
}

// Puts the pieces of files together, one after the other.
class Stack {
 public:
  void add(Piece piece, const std::string& path) {
    const std::int64_t item_elements = piece.values.shape().back();
    if (files_.empty()) {
      type_ = piece.values.type();
      call_shape_ = piece.call_shape;
    }
    require(piece.values.dtype() == type_.dtype && item_elements == type_.shape.back(),
            "it gives samples of {} {}, but {} gives {} {}. Save all files alike", item_elements,
            name_of(piece.values.dtype()), files_.empty() ? path : files_.front().path,
            type_.shape.back(), name_of(type_.dtype));
    require_room_for(items_ += piece.items(), item_elements);
    files_.push_back({path, piece.items()});
    bytes_.insert(bytes_.end(), piece.values.bytes().begin(), piece.values.bytes().end());
    std::ranges::move(piece.labels, std::back_inserter(labels_));
  }

  Samples finish(const std::string& name, const Reading& reading) {
    Shape shape = call_shape_.value_or(reading.port.type.shape);
    const std::int64_t item_elements = type_.shape.back();
    require(item_elements > 0 && element_count(shape) > 0, "{} has no elements to read data for",
            reading.port.text());
    const std::int64_t batch = element_count(shape) / item_elements;
    require(items_ % batch == 0,
            "it holds {}, but {} takes {} in each call. Give a multiple of that, or pin a batch of "
            "1 with --shape",
            counted(items_, "sample"), reading.port.text(), batch);
    shape.insert(shape.begin(), items_ / batch);
    if (std::ssize(labels_) != items_) labels_.clear();
    DataReport report = reading.journal.report(std::ssize(files_));
    report.calls = shape.front();
    return {.values = Tensor::copy_of(type_.with_shape(shape), bytes_),
            .name = name,
            .files = std::move(files_),
            .labels = std::move(labels_),
            .report = std::move(report)};
  }

 private:
  TensorType type_;
  std::optional<Shape> call_shape_;
  std::int64_t items_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<SampleFile> files_;
  std::vector<std::string> labels_;
};

Samples samples_of_piece(Piece piece, const std::string& name, const Reading& reading) {
  Stack stack;
  stack.add(std::move(piece), name);
  return stack.finish(name, reading);
}

Samples samples_of_array(const Tensor& array, const std::string& name, const Reading& reading) {
  if (std::optional<Piece> piece = changed_array(array, reading)) {
    return samples_of_piece(std::move(*piece), name, reading);
  }
  DataReport report = reading.journal.report(1);
  report.calls = calls_in(array.shape(), reading.port.type.shape).value_or(1);
  return {.values = array, .is_as_given = true, .name = name, .report = std::move(report)};
}

Samples samples_of_folder(const Source& source, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  require(!port.signal, "{}: with --stream this takes one signal. Give one file of the folder",
          source.path);
  const Folder folder = list_folder(source.path, options.other_files);
  const bool takes_labels =
      options.wants_labels && !options.has_labels_apart && !folder.subfolders.empty();
  Stack stack;
  std::optional<FileKind> first_kind;
  size_t done = 0;
  for (const Folder::File& entry : folder.files) {
    show_progress("Reading " + source.path, done++, folder.files.size());
    const std::string path = entry.path.string();
    const MappedFile file(path);
    with_context(path, [&] {
      const FileKind kind = kind_of(path, file.text());
      require(kind == first_kind.value_or(kind),
              "it is {}, but {} is {}. Move what is no sample out of the folder", name_of(kind),
              folder.files.front().path.string(), name_of(first_kind.value_or(kind)));
      first_kind = kind;
      require(!port.shares_its_source || has_named_parts(kind),
              "it is {}, and so for only one of {}. Give a folder for each", name_of(kind),
              listed(port.all_names));
      Piece piece = piece_of(file.text(), kind, {path}, reading);
      if (takes_labels && piece.labels.empty()) {
        require(!entry.subfolder.empty(),
                "it lies beside the subfolders that name the classes, so it has no label. Move it "
                "into one, or out of the folder");
        piece.labels.assign(piece.items(), entry.subfolder);
      }
      stack.add(std::move(piece), path);
    });
  }
  clear_progress();
  Samples samples = with_context(source.path, [&] { return stack.finish(source.path, reading); });
  samples.is_folder = true;
  samples.are_frames = first_kind != FileKind::Sound && first_kind != FileKind::Table &&
                       folder.subfolders.empty() && samples.items() == std::ssize(samples.files);
  if (takes_labels && options.label_column.empty()) samples.subfolders = folder.subfolders;
  if (!folder.litter.empty()) samples.report.steps.push_back("skipped " + listed(folder.litter));
  return samples;
}

}  // namespace

std::int64_t Samples::items() const {
  if (files.empty())
    return values.shape().empty() || report.calls == 1 ? 1 : values.shape().front();
  std::int64_t count = 0;
  for (const SampleFile& file : files) count += file.items;
  return count;
}

Samples samples_in(std::string_view file, const Source& source, const Port& port,
                   const Options& options) {
  Journal journal;
  const Reading reading = {port, options, journal};
  return with_context(source.path, [&] {
    const FileKind kind = kind_of(source.path, file);
    require(!port.shares_its_source || has_named_parts(kind),
            "it is {}, and so for only one of {}. Give a file for each", name_of(kind),
            listed(port.all_names));
    if (!holds_arrays(kind)) {
      return samples_of_piece(piece_of(file, kind, source, reading), source.path, reading);
    }
    std::string name = source.path;
    const Tensor array = array_in(file, kind, source, reading, name);
    return samples_of_array(array, name, reading);
  });
}

Samples read_samples(const Source& source, const Port& port, const Options& options) {
  Journal journal;
  const Reading reading = {port, options, journal};
  std::error_code ignored;
  if (source.array) {
    return with_context(source.path,
                        [&] { return samples_of_array(*source.array, source.path, reading); });
  }
  if (std::filesystem::is_directory(source.path, ignored))
    return samples_of_folder(source, reading);
  return samples_in(MappedFile(source.path).text(), source, port, options);
}

}  // namespace strop::data
