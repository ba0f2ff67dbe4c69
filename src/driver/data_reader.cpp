#include "driver/data_reader.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "data/labels.h"
#include "driver/arrays.h"
#include "driver/classes.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {
namespace {

std::vector<data::Port> input_ports(const Model& model) {
  std::vector<data::Port> ports;
  for (const Value* input : model.as_read.inputs()) {
    ports.push_back({.name = input->name(),
                     .other_name = input->name(),
                     .type = input->type(),
                     .classes = class_names_of(model.whole())});
    for (const auto& [tensor, name] : model.signature.inputs_by_tensor) {
      if (name == input->name()) ports.back().other_name = tensor;
    }
  }
  return ports;
}

std::vector<data::Port> signal_ports(const Model& model, const Stream& stream) {
  std::vector<data::Port> ports = input_ports(model.whole());
  for (size_t i = 0; i < ports.size(); ++i) {
    if (stream.is_signal[i]) ports[i].signal = {stream.time_axis, stream.steps_per_call};
  }
  return ports;
}

// An archive or a table may hold something for every port, and so may a folder of them.
bool may_serve_all(const data::Source& source) {
  if (source.array || !source.port.empty() || !source.key.empty()) return false;
  const data::FileKind kind = data::kind_of(source.path, "");
  return kind == data::FileKind::Archive || kind == data::FileKind::Table;
}

// Sources are sorted, and refused, as the arrays in them will be.
Sources in_port_order(const Model& model, size_t ports, const Sources& sources,
                      const std::string& flag) {
  NamedArrays positions;
  for (const data::Source& source : sources) {
    positions.push_back(
        {source.path, Tensor::of<std::int64_t>({}, {std::ssize(positions)}), source.port});
  }
  Sources ordered;
  for (const NamedArray& position : flag == "--expect" ? in_output_order(model, ports, positions)
                                                       : in_input_order(model, positions, flag)) {
    ordered.push_back(sources[position.values.to_integers().front()]);
  }
  return ordered;
}

NamedArrays arrays_in(const std::vector<data::Samples>& all) {
  NamedArrays arrays;
  for (const data::Samples& samples : all) {
    arrays.push_back({.name = samples.name,
                      .values = samples.values,
                      .holds_calls = !samples.is_as_given && samples.report.calls > 1});
  }
  return arrays;
}

// Each of `rows` along the first axis, as often as its file has items.
Tensor repeated_for_items(const Tensor& rows, std::span<const data::SampleFile> files) {
  const size_t row_bytes = rows.bytes().size() / files.size();
  TensorType type = rows.type();
  type.shape.front() = 0;
  for (const data::SampleFile& file : files) type.shape.front() += file.items;
  validate(type);
  Tensor repeated(type);
  auto next = repeated.mutable_bytes().begin();
  for (size_t row = 0; row < files.size(); ++row) {
    for (std::int64_t i = 0; i < files[row].items; ++i) {
      next = std::ranges::copy(rows.bytes().subspan(row * row_bytes, row_bytes), next).out;
    }
  }
  return repeated;
}

// Labels may come for each file, or for each entry of a batch.
Tensor labels_by_call(Tensor labels, const data::Samples& samples, const Shape& input,
                      data::Journal& journal) {
  const std::int64_t calls = samples.report.calls;
  if (labels.shape().empty() || labels.shape().front() == calls) return labels;
  if (!samples.files.empty() && labels.shape().front() == std::ssize(samples.files)) {
    labels = repeated_for_items(labels, samples.files);
    journal.note("each call has its file's label");
  }
  Shape shape = labels.shape();
  if (input.empty() || input.front() == 1 || shape.front() != calls * input.front()) return labels;
  shape.front() = input.front();
  shape.insert(shape.begin(), calls);
  return labels.reshaped(shape);
}

// --classes may rename the model's classes. Moving one of its names would miscount every answer.
std::vector<std::string> class_names_for(const Model& model,
                                         const std::vector<std::string>& given) {
  std::vector<std::string> own = class_names_of(model);
  if (given.empty()) return own;
  const std::set<std::string_view> known(own.begin(), own.end());
  for (size_t i = 0; own.size() == given.size() && i < own.size(); ++i) {
    require(given[i] == own[i] || !known.contains(given[i]),
            "--classes has '{}' where {} has '{}'. Leave it out, or keep the model's order: {}",
            printable(given[i]), model.name, printable(own[i]), data::listed(own));
  }
  return given;
}

}  // namespace

Sources sources_of(const std::vector<std::string>& arguments) {
  Sources sources;
  for (const std::string& argument : arguments) {
    const std::string& path = sources.emplace_back(data::Source::parse(argument)).path;
    std::error_code ignored;
    // Opening it gives the usual message.
    if (!std::filesystem::exists(path, ignored)) std::ignore = MappedFile(path);
  }
  return sources;
}

DataReader::DataReader(data::Settings settings, DataReports earlier)
    : settings_(std::move(settings)),
      options_(data::Options::parse(settings_)),
      reports_(std::move(earlier)) {
  for (DataReport& report : reports_) report.options_used.clear();
}

std::vector<data::Samples> DataReader::read(const Model& model, std::vector<data::Port> ports,
                                            const Sources& sources, const std::string& flag) {
  // A model that cannot run is refused for that, and not for its data.
  can_run_ &= model.unsupported.empty();
  if (sources.empty() || !can_run_) return {};
  const bool is_shared = sources.size() == 1 && ports.size() > 1 && may_serve_all(sources.front());
  const Sources ordered = is_shared ? Sources(ports.size(), sources.front())
                                    : in_port_order(model, ports.size(), sources, flag);
  std::vector<std::string> names;
  for (const data::Port& port : ports) names.push_back(port.name);

  std::vector<data::Samples> all;
  for (data::Port& port : ports) {
    port.position = all.size();
    port.all_names = names;
    port.shares_its_source = is_shared;
    const data::Source& source = ordered[port.position];
    DataReport& report = all.emplace_back(data::read_samples(source, port, options_)).report;
    report.flag = flag;
    report.path = source.path;
    report.port = port.name;
    reports_.push_back(report);
  }
  return all;
}

// A file's result must not depend on the files before it, unless they are the frames of a film.
// `all` is what was read last.
void DataReader::find_restarts(const Model& model, std::span<const data::Samples> all) {
  const auto folder =
      std::ranges::find_if(all, [](const data::Samples& one) { return one.files.size() > 1; });
  if (folder == all.end() || model.as_read.states().empty()) return;
  std::vector<std::string>& steps = reports_[reports_.size() - (all.end() - folder)].steps;
  if (folder->are_frames) {
    steps.emplace_back("files as consecutive frames, so the model's state carries over");
    return;
  }
  const std::int64_t batch = folder->items() / folder->report.calls;
  std::int64_t items = 0;
  for (const data::SampleFile& file : folder->files) {
    require(items % batch == 0,
            "{}: it would share a batch of {}, and so the model's state, with the file before it. "
            "Pin a batch of 1 with --shape",
            file.path, batch);
    if (items > 0) restarts_.push_back(items / batch);
    items += file.items;
  }
  steps.emplace_back("each file from the model's initial state");
}

NamedArrays DataReader::calibration(const Model& model, const Sources& sources) {
  return arrays_in(read(model.whole(), input_ports(model.whole()), sources, "--calibrate"));
}

NamedArrays DataReader::inputs(const Model& model, const Sources& sources, bool frames) {
  if (!model.stream || frames) {
    const std::vector<data::Samples> all = read(model, input_ports(model), sources, "--input");
    find_restarts(model, all);
    return arrays_in(all);
  }
  return signals(model, sources);
}

NamedArrays DataReader::signals(const Model& model, const Sources& sources) {
  const std::vector<data::Samples> all =
      read(model, signal_ports(model, model.stream.value()), sources, "--input");
  NamedArrays arrays = arrays_in(all);
  for (size_t i = 0; i < all.size(); ++i) {
    const Shape& shape = all[i].values.shape();
    if (all[i].is_as_given || shape.front() > 1) continue;
    arrays[i].values = all[i].values.reshaped({shape.begin() + 1, shape.end()});
  }
  return arrays;
}

NamedArrays DataReader::inputs_to_verify(const Model& model, const Sources& sources) {
  const std::int64_t most_calls = model.as_read.states().empty() ? 4 : 64;
  NamedArrays arrays = model.stream
                           ? signals(model, sources)
                           : arrays_in(read(model, input_ports(model), sources, "--input"));
  for (size_t i = 0; i < arrays.size(); ++i) {
    Tensor& stack = arrays[i].values;
    if (!arrays[i].holds_calls || stack.shape().front() <= most_calls) continue;
    TensorType type = stack.type();
    type.shape.front() = most_calls;
    stack = Tensor::copy_of(type, stack.bytes().first(type.bytes()));
    reports_[reports_.size() - arrays.size() + i].steps.push_back(
        fmt::format("only the first {} calls taken", most_calls));
  }
  return arrays;
}

NamedArrays DataReader::expected(const Model& model, const Sources& sources, const Tensors& outputs,
                                 bool are_stacked) {
  std::vector<data::Port> ports;
  for (const Tensor& output : outputs) {
    const std::string& name = model.as_read.outputs()[ports.size()].name;
    TensorType type = output.type();
    if (are_stacked) type.shape.erase(type.shape.begin());
    ports.push_back({.name = name, .other_name = name, .type = type, .is_output = true});
  }
  return arrays_in(read(model, ports, sources, "--expect"));
}

NamedArray DataReader::labels_for(const Model& model, const data::Samples& samples,
                                  const std::optional<data::Source>& source,
                                  std::vector<std::string>& names) {
  data::Journal journal;
  const std::string name = source ? source->name() : samples.name;
  const Shape& input = model.as_read.inputs().front()->shape();
  const data::GivenLabels given =
      options_.has_labels_apart
          ? data::read_labels(source.value(), samples, samples.items(), options_, journal)
          : samples.labels;
  const data::KnownClasses known = {names, options_.classes.empty() ? "the model" : "--classes",
                                    class_counts_of(model.as_read)};
  const Tensor labels = with_context(name, [&] {
    data::NumberedLabels numbered = data::numbered(given, samples.subfolders, known, journal);
    names = std::move(numbered.names);
    return labels_by_call(numbered.numbers, samples, input, journal);
  });

  DataReport& report = reports_.emplace_back(journal.report(1));
  report.flag = "--labels";
  report.path = source ? source->path : samples.report.path;
  report.calls = samples.report.calls;
  if (!samples.subfolders.empty())
    report.steps.insert(report.steps.begin(), "the subfolders' names");
  return {name, labels, source ? source->port : ""};
}

TestSet DataReader::test_set(const Model& model, const Sources& inputs,
                             const std::optional<data::Source>& labels) {
  const Model& whole = model.whole();
  const bool is_given = labels && (labels->array || labels->path != kNoLabels);
  // Naming the samples' own folder or table again only says which output its labels are for.
  const auto holds_labels = [&](const data::Source& input) {
    std::error_code ignored;
    return !input.array && std::filesystem::equivalent(input.path, labels->path, ignored) &&
           data::kind_of(input.path, "") == data::FileKind::Table;
  };
  options_.wants_labels = !labels || is_given;
  options_.has_labels_apart = is_given && std::ranges::none_of(inputs, holds_labels);
  if (options_.has_labels_apart) options_.other_files.push_back(labels.value().path);
  excuse("--classes");

  const std::vector<data::Samples> all = read(whole, input_ports(whole), inputs, "--input");
  if (!model.stream) find_restarts(whole, all);
  TestSet set = {.inputs = arrays_in(all),
                 .class_names = class_names_for(whole, options_.classes),
                 .restarts = restarts_};
  if (all.empty() || !options_.wants_labels) return set;
  const auto labelled = std::ranges::find_if(all, [](auto& one) { return !one.labels.empty(); });
  if (options_.has_labels_apart) {
    set.labels = labels_for(whole, all.front(), labels, set.class_names);
  } else if (labelled != all.end()) {
    set.labels = labels_for(whole, *labelled, labels, set.class_names);
  } else if (is_given) {
    fail(
        "{}: it has no labels of its own. Put its files in a subfolder for each class, or name a "
        "table's column with --label-column",
        labels.value().path);
  }
  return set;
}

DataReports DataReader::finish() const {
  if (can_run_) data::check_all_data(settings_, reports_);
  DataReports reports = reports_;
  std::erase_if(reports, [](const DataReport& one) { return one.steps.empty() && one.files == 1; });
  return reports;
}

}  // namespace strop::driver
