// The command line's jobs, on a model that is in memory.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "binding/arrays.h"
#include "binding/gil.h"
#include "binding/parts.h"
#include "driver/arrays.h"
#include "driver/etdump_request.h"
#include "driver/jobs/bench.h"
#include "driver/jobs/bench_files.h"
#include "driver/jobs/compile.h"
#include "driver/jobs/convert.h"
#include "driver/jobs/diff.h"
#include "driver/jobs/eval.h"
#include "driver/jobs/run.h"
#include "driver/settings.h"
#include "report/bench.h"
#include "report/compile.h"
#include "report/convert.h"
#include "report/data.h"
#include "report/diff/report.h"
#include "report/eval.h"
#include "support/error.h"
#include "support/output_paths.h"
#include "support/text.h"

namespace strop::python {
namespace {

using Path = std::filesystem::path;
using OptionalPath = std::optional<Path>;

constexpr bool kNoColour = false;

/// Whether the command would exit with 0, its text, its JSON, and its page if it has one.
using Outcome = std::tuple<bool, std::string, std::string, std::optional<std::string>>;

Outcome outcome(bool is_ok, std::string_view text, std::string json, std::string_view html = {}) {
  return {is_ok, valid_utf8(text), std::move(json),
          html.empty() ? std::nullopt : std::optional(valid_utf8(html))};
}

// The driver takes an empty path for a file that was not asked for.
std::string output_path(const OptionalPath& path) {
  require(!path || !path->empty(), "an output path is empty. Name a file");
  return path.value_or(Path()).string();
}

DataReports calibration_data_of(const driver::Model& model) {
  const auto& calibrated = model.whole().calibrated;
  return calibrated ? calibrated->data : DataReports();
}

std::optional<data::Source> labels_of(nb::handle labels, const std::string& output) {
  if (labels.is_none()) return std::nullopt;
  data::Source source =
      nb::isinstance<nb::list>(labels)
          ? data::Source{.path = "labels", .texts = nb::cast<std::vector<std::string>>(labels)}
          : source_of("labels", labels);
  if (!output.empty()) source.port = output;
  return source;
}

// No report may replace the model's file, or the data.
std::vector<std::string> files_read(const Path& model, const driver::Sources& sources) {
  std::vector<std::string> paths = {model.string()};
  for (const data::Source& source : sources) {
    if (!source.array) paths.push_back(source.path);
  }
  return paths;
}

void make_settings(driver::BuildSettings* settings, std::string optimize, std::string io,
                   bool channels_last, std::string max_ram, std::string max_flash,
                   std::optional<double> max_ms, std::optional<double> clock_mhz, int threads,
                   std::vector<std::string> prefer, bool force, bool tune, std::string precision,
                   bool stepwise, bool separate_io, bool separate_state, std::string fast_ram,
                   std::vector<std::string> weights_sections, std::optional<double> sample_rate,
                   std::optional<double> period_ms, std::optional<double> max_share) {
  new (settings) driver::BuildSettings{
      .optimize = std::move(optimize),
      .io = {std::move(io), channels_last},
      .host = {.threads = threads, .prefer = std::move(prefer), .force = force, .tune = tune},
      .precision = std::move(precision),
      .max_ram = std::move(max_ram),
      .max_flash = std::move(max_flash),
      .max_ms = max_ms,
      .clock_mhz = clock_mhz,
      .firmware = {stepwise, separate_io, separate_state, std::move(fast_ram),
                   std::move(weights_sections)},
      .pace = {sample_rate, period_ms, max_share}};
}

nb::tuple run_job(const driver::Model& model, const std::string& target, const nb::list& arrays,
                  const data::Settings& flags, bool frames) {
  const driver::Sources sources = sources_of("input", arrays);
  return arrays_of(without_gil([&] {
    // The command would take seeded inputs, but here they were forgotten.
    if (sources.empty()) driver::single_call(model, {});
    driver::DataReader reader(flags, calibration_data_of(model));
    const driver::RunOptions options = {.inputs = reader.inputs(model, sources, frames),
                                        .frames = frames,
                                        .restarts = reader.restarts()};
    reader.finish();
    return driver::run({model, target, {}}, options).outputs;
  }));
}

Outcome bench_job(const driver::Model& model, const Path& source,
                  const std::vector<std::string>& targets, const driver::BuildSettings& settings,
                  const nb::list& arrays, const data::Settings& flags, const OptionalPath& json,
                  const OptionalPath& html, const OptionalPath& etdump, const OptionalPath& trace,
                  const OptionalPath& record) {
  const driver::Sources sources = sources_of("input", arrays);
  const driver::BenchFiles files = {output_path(json), output_path(html),
                                    etdump ? output_path(etdump) : driver::requested_etdump(),
                                    output_path(trace), output_path(record)};
  return without_gil([&] {
    const driver::BuildOptions options = settings.parse(targets, driver::Job::Bench);
    files.check();
    check_output_paths(files.reports(), files_read(source, sources));
    driver::DataReader reader(flags, calibration_data_of(model));
    if (settings.pace.sample_rate) reader.excuse("--sample-rate");
    const driver::NamedArrays inputs = reader.inputs_to_verify(model, sources);
    const DataReports data = reader.finish();
    const std::vector<Measurement> results =
        driver::bench({&model, 1}, targets, options, {&inputs, 1});
    files.write(results, data);
    return outcome(std::ranges::all_of(results, driver::is_acceptable),
                   report::data_text(data) + report::bench_text(results, kNoColour),
                   report::bench_json(results, data), report::bench_html(results));
  });
}

Outcome eval_job(const driver::Model& model, const Path& source, const std::string& target,
                 const driver::BuildSettings& settings, const nb::list& samples,
                 const data::Settings& flags, const nb::handle labels, const std::string& output,
                 std::optional<double> min_accuracy, std::optional<double> min_agreement,
                 const OptionalPath& json, const OptionalPath& html, const OptionalPath& record) {
  const driver::Sources sources = sources_of("the samples of input", samples);
  const std::optional<data::Source> label_source = labels_of(labels, output);
  const driver::EvalOptions options = {.min_accuracy = min_accuracy,
                                       .min_agreement = min_agreement,
                                       .json = output_path(json),
                                       .html = output_path(html),
                                       .record = output_path(record)};
  return without_gil([&] {
    options.check();
    check_output_paths({options.json, options.html}, files_read(source, sources));
    driver::DataReader reader(flags, calibration_data_of(model));
    const driver::TestSet set = reader.test_set(model, sources, label_source);
    const Evaluation result = driver::evaluate(
        {model, target, settings.parse({target}, driver::Job::Run)}, set, reader.finish(), options);
    return outcome(result.is_acceptable(), report::eval_text(result, kNoColour),
                   report::eval_json(result), report::eval_html(result));
  });
}

Outcome compile_job(const driver::Model& model, const std::string& target, const Path& directory,
                    const std::string& name, const std::string& package, bool with_benchmark,
                    bool verifies, const nb::list& arrays, const data::Settings& flags,
                    const driver::BuildSettings& settings) {
  const driver::Sources sources = sources_of("input", arrays);
  return without_gil([&] {
    driver::DataReader reader(flags, calibration_data_of(model));
    const driver::NamedArrays inputs = reader.inputs_to_verify(model, sources);
    const DataReports data = reader.finish();
    const driver::CompileOptions job = {
        target, output_path(directory), name, with_benchmark, verifies, inputs, package};
    const Compiled compiled =
        driver::compile(model, job, settings.parse({job.leading_target()}, driver::Job::Compile));
    if (compiled.artifact.files.empty()) {
      fail("{}: not verified, so nothing was written: {}", model.name,
           compiled.verification->summary);
    }
    // The files are written all the same, and a script may never look at the report.
    for (const BudgetCheck& budget : compiled.budgets) {
      if (!budget.is_met()) warn(model.name + ": " + report::budget_text(budget));
    }
    return outcome(compiled.is_acceptable(),
                   report::data_text(data) + report::compile_text(compiled, kNoColour),
                   report::compile_json(compiled, model.quantization(), data));
  });
}

Outcome convert_job(const driver::Model& model, const Path& source, const Path& output,
                    const std::string& npu, const driver::BuildSettings& settings) {
  return without_gil([&] {
    check_output_paths({output_path(output)}, {source.string()});
    const Converted converted = driver::convert(model, npu, settings.io.parse());
    write_file(output, converted.tflite());
    return outcome(true, report::convert_text(converted, output.string(), kNoColour),
                   report::convert_json(converted, model.name, model.quantization(),
                                        calibration_data_of(model)));
  });
}

Outcome diff_job(const Path& before, const Path& after, bool exact, bool hide_environment,
                 bool show_patch) {
  const diff::Options options = {
      .temporaries = exact ? diff::Temporaries::Exact : diff::Temporaries::Renamable,
      .hide_environment = hide_environment,
      .show_patch = show_patch};
  return without_gil([&] {
    const diff::Comparison comparison = driver::diff_runs(before, after, options);
    driver::require_complete(comparison);
    std::ranges::for_each(comparison.warnings, warn);
    return outcome(!comparison.differs(), report::diff_text(comparison, true, kNoColour),
                   report::diff_json(comparison), report::diff_html(comparison, {}));
  });
}

std::optional<Outcome> quantization_of(const driver::Model& model) {
  const auto quantization = model.quantization();
  if (!quantization) return std::nullopt;
  const DataReports data = calibration_data_of(model);
  return outcome(true,
                 report::data_text(data) + report::quantization_text(*quantization, kNoColour),
                 report::quantization_json(*quantization, data));
}

}  // namespace

void bind_jobs(nb::module_& module) {
  using namespace nb::literals;
  const driver::BuildSettings usual;
  nb::class_<driver::BuildSettings>(module, "Settings")
      .def("__init__", make_settings, "optimize"_a = usual.optimize, "io"_a = "",
           "channels_last"_a = false, "max_ram"_a = "", "max_flash"_a = "", "max_ms"_a = nb::none(),
           "clock_mhz"_a = nb::none(), "threads"_a = usual.host.threads, "prefer"_a = nb::tuple(),
           "force"_a = false, "tune"_a = false, "precision"_a = usual.precision,
           "stepwise"_a = false, "separate_io"_a = false, "separate_state"_a = false,
           "fast_ram"_a = "", "weights_sections"_a = nb::tuple(), "sample_rate"_a = nb::none(),
           "period_ms"_a = nb::none(), "max_share"_a = nb::none());

  module.def("run", run_job);
  module.def("bench", bench_job, "model"_a, "source"_a, "targets"_a, "settings"_a, "inputs"_a,
             "data"_a, "json"_a.none(), "html"_a.none(), "etdump"_a.none(), "trace"_a.none(),
             "record"_a.none());
  module.def("eval", eval_job, "model"_a, "source"_a, "target"_a, "settings"_a, "samples"_a,
             "data"_a, "labels"_a.none(), "output"_a, "min_accuracy"_a.none(),
             "min_agreement"_a.none(), "json"_a.none(), "html"_a.none(), "record"_a.none());
  module.def("compile", compile_job);
  module.def("convert", convert_job);
  module.def("diff", diff_job);
  module.def("quantization", quantization_of);
}

}  // namespace strop::python
