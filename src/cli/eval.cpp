#include "driver/jobs/eval.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "report/eval.h"

namespace strop::cli {
namespace {

struct EvalArguments {
  Options options() {
    Options list = {
        model_argument(path),
        {.names = "--input",
         .destination = &inputs,
         .value_name = "DATA",
         .help = "The samples: a stack, a table, sound, or a folder of classes; once per input",
         .required = true},
        {"--labels", &labels, "DATA",
         "A class or a one-hot row for each sample, or none; NAME=DATA picks an output"},
        {"--target", &target, "T", "Or a chip's .json; default host",
         driver::target_names(driver::Job::Run)},
        {"--min-accuracy", &job.min_accuracy, "A",
         "Exit 1 unless this share of the answers is right, such as 0.95"},
        {"--min-agreement", &job.min_agreement, "A",
         "Exit 1 unless this share of the answers is the float model's"},
        {"--json", &job.json, "FILE", "Write the report as JSON; - is standard output"},
        {"--html", &job.html, "FILE", "Write the report as one page, with a confusion matrix"},
        {"--record", &job.record, "DIR", "Store accuracy, costs and code, for `strop diff`"},
    };
    model.add_to(list);
    build.add_to(list);
    add_io_options(build.io, list);
    build.add_host_options_to(list);
    return list;
  }

  int run() {
    const driver::BuildOptions build_options = build.parse({target}, driver::Job::Run);
    std::vector<std::string> files_read = inputs;
    files_read.push_back(path);
    if (!labels.empty()) files_read.push_back(labels);
    const Outputs outputs({job.json, job.html, model.save_recipe}, model.files(files_read));
    driver::DataReader reader(model.data);
    const driver::Sources sources = driver::sources_of(inputs);
    std::optional<data::Source> label_source;
    if (!labels.empty()) label_source = data::Source::parse(labels);
    job.check();

    const driver::IoType io = driver::io_type_for({&target, 1}, build_options.io);
    const driver::Model loaded = driver::load_model(
        path,
        model.parse(reader, io, driver::destination_for({&target, 1}, build_options), build.cache));
    const driver::TestSet set = reader.test_set(loaded, sources, label_source);
    const Evaluation result =
        driver::evaluate({loaded, target, build_options}, set, reader.finish(), job);
    outputs.print(report::eval_text(result, outputs.colour()));
    return result.is_acceptable() ? kExitSuccess : kExitDifference;
  }

  std::string path;
  std::string target{driver::kHost};
  std::vector<std::string> inputs;
  std::string labels;
  driver::EvalOptions job;
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command eval_command() {
  return make_command<EvalArguments>(
      "eval", "Measure accuracy on a test set, quantized beside float",
      {"strop eval net.pt2 --calibrate samples.npy --input x.npy --labels y.npy --html eval.html",
       "strop eval kws.tflite --input x.npy --labels y.npy --target cortex-m4 --min-accuracy 0.9",
       "strop eval net.onnx --input photos --resize crop --range 0,1",
       "strop eval denoiser.onnx --state h=h_out --calibrate speech.npy --input frames.npy"});
}

}  // namespace strop::cli
