#include "driver/jobs/convert.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "report/bench.h"
#include "report/convert.h"
#include "report/data.h"
#include "support/output.h"

namespace strop::cli {
namespace {

struct ConvertArguments {
  Options options() {
    Options list = {
        model_argument(path),
        {"-o,--output", &output, "OUT.tflite", "The file to write", {}, true},
        {"--npu", &npu, "N", "Shape the graph for this NPU",
         driver::target_names(driver::Job::Convert)},
        {"--json", &json, "FILE", "Write the operators and where each would run as JSON"},
    };
    model.add_to(list);
    add_io_options(io, list);
    return list;
  }

  int run() const {
    const Outputs outputs({output, json, model.save_recipe}, model.files({path}));
    const driver::IoType io_type = io.parse().type.value_or(driver::IoType::Quantized);
    driver::DataReader reader(model.data);
    const driver::Model loaded = driver::load_model(path, model.parse(reader, io_type));
    const Converted converted = driver::convert(loaded, npu, io.parse());
    const DataReports data = reader.finish();
    std::vector<OutputFile> files = {{output, converted.tflite()}};
    if (!json.empty()) {
      files.push_back({json, report::convert_json(converted, path, loaded.quantization(), data)});
    }
    write_files(files);

    outputs.print(report::data_text(data));
    if (const auto quantization = loaded.quantization()) {
      outputs.print(report::quantization_text(*quantization, outputs.colour()) + "\n");
    }
    outputs.print(report::convert_text(converted, output, outputs.colour()));
    return kExitSuccess;
  }

  std::string path;
  std::string output;
  std::string npu;
  std::string json;
  ModelFlags model;
  driver::IoSettings io;
};

}  // namespace

Command convert_command() {
  return make_command<ConvertArguments>(
      "convert", "Write a TFLite file, float or int8, shaped for an NPU's compiler",
      {"strop convert net.onnx -o net.tflite",
       "strop convert net.pt2 --calibrate samples.npy --npu ethos-u55 -o net.tflite"});
}

}  // namespace strop::cli
