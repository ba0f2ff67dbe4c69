#include "driver/jobs/bench.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "driver/etdump_request.h"
#include "driver/jobs/bench_files.h"
#include "driver/real_time.h"
#include "report/bench.h"
#include "report/data.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cli {
namespace {

struct BenchArguments {
  Options options() {
    Options list = {
        {"model", &paths, "MODEL", "One or more .tflite, .pt2 or .onnx files"},
        {"--target", &targets, "T", "Or a chip's .json; may repeat (default host)",
         driver::target_names(driver::Job::Bench)},
        {"--input", &inputs, "DATA",
         "Verify and measure on this, not on seeded inputs; once per input"},
        {"--from-log", &log, "FILE",
         "Report on a board's output, from `compile --with-benchmark`, in place of a model"},
        {"--json", &files.json, "FILE", "Write the report as JSON; - is standard output"},
        {"--html", &files.html, "FILE", "Write the report as one self-contained page"},
        {"--etdump", &files.etdump, "FILE", "Write a profile for ExecuTorch's Inspector"},
        {"--trace", &files.trace, "FILE", "Write a trace for Perfetto"},
        {"--record", &files.record, "DIR", "Store each layer's code and cost, for `strop diff`"},
    };
    model.add_to(list);
    build.add_to(list);
    add_io_options(build.io, list);
    build.add_memory_budgets_to(list);
    build.add_timing_options_to(list);
    build.add_firmware_options_to(list);
    build.add_host_options_to(list);
    return list;
  }

  std::vector<Measurement> measure_models(const driver::BuildOptions& build_options,
                                          driver::DataReader& reader) const {
    require(paths.size() == 1 || model.save_recipe.empty(),
            "--save-recipe writes the recipe of one model. Give only one");
    const driver::Sources sources = driver::sources_of(inputs);
    const driver::ModelOptions model_options = model.parse(
        reader, driver::io_type_for(targets, build_options.io),
        driver::destination_for(targets, driver::aimed_at_share(build_options, model.stream)),
        build.cache);
    std::vector<driver::Model> models;
    models.reserve(paths.size());
    std::vector<driver::NamedArrays> given;
    for (const std::string& path : paths) {
      models.push_back(driver::load_model(path, model_options));
      given.push_back(reader.inputs_to_verify(models.back(), sources));
    }
    reader.finish();
    return driver::bench(models, targets, build_options, given);
  }

  bool describes_a_build() const {
    return !paths.empty() || !targets.empty() || !model.files(inputs).empty() ||
           !model.shapes.empty() || !model.signature.empty() || !model.outputs.empty() ||
           !model.states.empty() || build.firmware != driver::FirmwareSettings() ||
           build.optimize != BuildFlags().optimize || !build.io.type.empty() ||
           build.io.channels_last || model.quantization != driver::QuantizationSettings() ||
           !model.save_recipe.empty() || !build.cache.empty();
  }

  int run() {
    const bool reads_log = !log.empty();
    require(reads_log || !paths.empty(), "give a MODEL, or --from-log FILE");
    require(!reads_log || !describes_a_build(),
            "--from-log takes no model, and no option on how to build or run one: the log tells "
            "all of that");
    if (targets.empty()) {
      targets = reads_log ? driver::target_names(driver::Job::Compile)
                          : std::vector{std::string(driver::kHost)};
    }
    driver::DataReader reader(model.data);
    // With data but no stream, the rate is only that of WAV files.
    if (model.stream || (inputs.empty() && model.calibrate.empty())) {
      build.pace.sample_rate = parse_number(model.data["--sample-rate"]);
      reader.excuse("--sample-rate");
    }
    const driver::BuildOptions build_options = build.parse(targets, driver::Job::Bench);
    std::vector<std::string> files_read = model.files(inputs);
    if (reads_log && log != "-") files_read.push_back(log);
    files_read.insert(files_read.end(), paths.begin(), paths.end());
    files.check();
    std::vector<std::string> files_written = files.reports();
    files_written.push_back(model.save_recipe);
    const Outputs outputs(files_written, files_read);

    const std::vector<Measurement> results = reads_log ? driver::bench_from_log(log, build_options)
                                                       : measure_models(build_options, reader);
    const DataReports data = reader.finish();
    files.write(results, data);
    outputs.print(report::data_text(data) + report::bench_text(results, outputs.colour()));
    return std::ranges::all_of(results, driver::is_acceptable) ? kExitSuccess : kExitDifference;
  }

  std::vector<std::string> paths;
  std::vector<std::string> targets;
  std::vector<std::string> inputs;
  std::string log;
  driver::BenchFiles files = {.etdump = driver::requested_etdump()};
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command bench_command() {
  return make_command<BenchArguments>(
      "bench", "Build for a target, check the results, and measure every layer",
      {"strop bench kws.tflite --target cortex-m4",
       "strop bench kws.tflite --target cortex-m4 --max-ram 32K --max-ms 50 --clock-mhz 80",
       "strop bench net.pt2 --calibrate samples.npy --target cortex-m55 --target ethos-u55",
       "strop bench net.onnx --state h=h_out --target cortex-m33 --period-ms 16 --max-share 0.5",
       "strop bench --from-log serial.txt --clock-mhz 80",
       "strop bench net.onnx --threads 2 --html report.html"});
}

}  // namespace strop::cli
