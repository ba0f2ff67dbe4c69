#include "driver/jobs/run.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "driver/etdump_request.h"
#include "formats/npy/npy.h"
#include "report/data.h"
#include "report/run.h"
#include "report/traces.h"
#include "support/error.h"
#include "support/os/memory.h"
#include "support/output.h"
#include "support/output_paths.h"

namespace strop::cli {
namespace {

struct RunArguments {
  Options options() {
    Options list = {
        model_argument(path),
        runnable_target_option(target),
        {"--input", &inputs, "DATA",
         ".npy, .npz, CSV, WAV, PNG, JPEG or a folder: once per input, in the model's order or as "
         "NAME=DATA; seeded if left out"},
        {"--output", &directory, "DIR", "Write DIR/output_K.npy"},
        {"--expect", &expected, "DATA",
         "Exit 1 unless the output matches: integers exactly, floats to 1e-4 of the largest; once "
         "per output"},
        {"--atol", &atol, "A",
         "Use NumPy's rule instead, with this absolute tolerance (default 1e-8)"},
        {"--rtol", &rtol, "R", "The same, with this relative tolerance (default 1e-5)"},
        {"--frames", &frames, "", "The arrays hold consecutive calls, stacked on a new first axis"},
        {"--etdump", &etdump, "FILE", "Write a profile for ExecuTorch's Inspector"},
    };
    model.add_to(list);
    build.add_to(list);
    build.add_host_options_to(list);
    return list;
  }

  std::optional<Tolerance> tolerance() const {
    if (!atol && !rtol) return std::nullopt;
    require(!expected.empty(), "--atol and --rtol need --expect");
    require(atol.value_or(0) >= 0 && rtol.value_or(0) >= 0, "--atol and --rtol cannot be negative");
    const Tolerance numpy;
    return Tolerance{atol.value_or(numpy.absolute), rtol.value_or(numpy.relative)};
  }

  std::string output_path(size_t index) const {
    if (directory.empty()) return {};
    return (std::filesystem::path(directory) / fmt::format("output_{}.npy", index)).string();
  }

  std::vector<std::string> files_written(size_t output_count) const {
    std::vector<std::string> paths = {etdump};
    for (size_t i = 0; i < output_count; ++i) paths.push_back(output_path(i));
    return paths;
  }

  std::vector<std::string> files_read() const {
    std::vector<std::string> paths = {path};
    paths.insert(paths.end(), inputs.begin(), inputs.end());
    paths.insert(paths.end(), expected.begin(), expected.end());
    return model.files(paths);
  }

  void write_results(const driver::RunResult& result) const {
    std::vector<OutputFile> files;
    for (size_t i = 0; !directory.empty() && i < result.outputs.size(); ++i) {
      files.push_back({output_path(i), formats::encode_npy(result.outputs[i])});
    }
    if (!etdump.empty()) files.push_back({etdump, report::encode_etdump(result.trace)});
    write_files(files);
  }

  int run() const {
    const driver::BuildOptions build_options = build.parse({target}, driver::Job::Run);
    if (build_options.goal != Goal::Ram) os::put_heap_on_huge_pages();
    const std::optional<Tolerance> allowed = tolerance();
    if (!etdump.empty()) require_tracing();
    require(!is_standard_output(directory), "--output takes a folder, so it cannot be -");
    check_output_paths({model.save_recipe}, files_read());
    const auto destination = driver::destination_for({&target, 1}, build_options);
    driver::DataReader reader(model.data);
    const driver::Sources input_sources = driver::sources_of(inputs);
    const driver::Sources expected_sources = driver::sources_of(expected);
    driver::ModelOptions loading =
        model.parse(reader, driver::IoType::AsInSource, destination, build.cache);
    loading.only_runs = true;
    const driver::Model loaded = driver::load_model(path, loading);
    const Outputs outputs(files_written(loaded.as_read.outputs().size()), files_read());
    const driver::RunOptions job = {reader.inputs(loaded, input_sources, frames), frames,
                                    !etdump.empty(), reader.restarts(), !expected.empty()};
    driver::RunResult result = driver::run({loaded, target, build_options}, job);
    driver::restore_source_form(loaded, result.outputs, job.stacks_calls());
    const driver::NamedArrays wanted =
        reader.expected(loaded, expected_sources, result.outputs, job.stacks_calls());
    const DataReports data = reader.finish();
    std::vector<Difference> differences;
    if (!wanted.empty())
      differences = driver::check_outputs(loaded, result.outputs, wanted, allowed);
    write_results(result);

    outputs.print(report::data_text(data));
    // Arrays of one shape in the wrong order give no error, so show which input took which.
    for (size_t i = 0; job.inputs.size() > 1 && i < job.inputs.size(); ++i) {
      outputs.print(report::input_text(i, loaded.as_read.inputs()[i]->name(), job.inputs[i].name));
    }
    bool all_match = true;
    for (size_t i = 0; i < result.outputs.size(); ++i) {
      outputs.print(report::output_text(loaded.as_read.outputs()[i].name, result.outputs[i]));
      if (differences.empty()) continue;
      const Difference& difference = differences[i];
      all_match &= difference.mismatches == 0;
      outputs.print(report::expectation_text(wanted[i].name, difference.largest,
                                             difference.description, outputs.colour()));
    }
    if (!all_match) outputs.print(report::notes_text(result.notes));
    return all_match ? kExitSuccess : kExitDifference;
  }

  std::string path;
  std::string target{driver::kHost};
  std::vector<std::string> inputs;
  std::string directory;
  std::vector<std::string> expected;
  std::optional<double> atol;
  std::optional<double> rtol;
  bool frames = false;
  std::string etdump = driver::requested_etdump();
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command inference_command() {
  return make_command<RunArguments>(
      "run", "Run a model on any target",
      {"strop run net.pt2 --input x.npy --output results",
       "strop run kws.tflite --target cortex-m55 --input x.npy --expect y.npy",
       "strop run front_end.tflite --input speech.wav --hop 320 --output features",
       "strop run wake_word.tflite --frames --input frames.npy --output results"});
}

}  // namespace strop::cli
