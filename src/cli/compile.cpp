#include "driver/jobs/compile.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "report/bench.h"
#include "report/compile.h"
#include "report/data.h"
#include "support/error.h"

namespace strop::cli {
namespace {

struct CompileArguments {
  Options options() {
    Options list = {
        model_argument(path),
        {"--target", &target, "T", "The core, chip or NPU, or a chip's .json",
         driver::target_names(driver::Job::Compile)},
        {"--package", &package, "SDK",
         "Make DIR a library with code for every core, which needs no --target",
         driver::package_names()},
        {"-o,--output",
         &directory,
         "DIR",
         "Where to write NAME.h and NAME.c, or for an NPU NAME_vela.tflite",
         {},
         true},
        {"--name", &name, "NAME",
         "Of the files, and the prefix of what they declare (default model)"},
        {"--with-benchmark", &with_benchmark, "",
         "Add NAME_benchmark, a self-test whose output `strop bench --from-log` reads"},
        {"--no-verify", &skips_verification, "",
         "Write the C without building and running it first; budgets are then judged by estimate"},
        {"--input", &inputs, "DATA", "Verify on this, not on seeded inputs; once per input"},
        {"--json", &json, "FILE", "Write the report as JSON; - is standard output"},
    };
    model.add_to(list);
    build.add_to(list);
    add_io_options(build.io, list);
    build.add_memory_budgets_to(list);
    build.add_firmware_options_to(list);
    return list;
  }

  int run() const {
    driver::CompileOptions job = {target, directory, name, with_benchmark, !skips_verification};
    job.package = package;
    const std::string leading = job.leading_target();
    const driver::BuildOptions build_options = build.parse({leading}, driver::Job::Compile);
    require(!is_standard_output(directory), "-o takes a folder, so it cannot be -");
    std::vector<std::string> files_read = model.files(inputs);
    files_read.push_back(path);
    std::vector<std::string> written = job.files();
    written.insert(written.end(), {json, model.save_recipe});
    const Outputs outputs(written, files_read);
    const driver::IoType io = driver::io_type_for({&leading, 1}, build_options.io);
    const auto destination =
        driver::destination_for({&leading, 1}, build_options, !skips_verification);
    driver::DataReader reader(model.data);
    const driver::Sources sources = driver::sources_of(inputs);
    const driver::Model loaded = driver::load_model(path, model.parse(reader, io, destination));
    job.inputs = reader.inputs_to_verify(loaded, sources);
    const DataReports data = reader.finish();
    const Compiled compiled = driver::compile(loaded, job, build_options);

    if (!json.empty())
      write_file(json, report::compile_json(compiled, loaded.quantization(), data));
    outputs.print(report::data_text(data));
    if (const auto quantization = loaded.quantization()) {
      outputs.print(report::quantization_text(*quantization, outputs.colour()) + "\n");
    }
    outputs.print(report::compile_text(compiled, outputs.colour()));
    return compiled.is_acceptable() ? kExitSuccess : kExitDifference;
  }

  std::string path;
  std::string target;
  std::string package;
  std::string directory;
  std::string name = "model";
  bool with_benchmark = false;
  bool skips_verification = false;
  std::vector<std::string> inputs;
  std::string json;
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command compile_command() {
  return make_command<CompileArguments>(
      "compile", "Write dependency-free C for a firmware project, or an NPU's file",
      {"strop compile kws.tflite --target cortex-m4 -o firmware/kws --name kws",
       "strop compile kws.tflite --package arduino -o Arduino/libraries/kws --name kws",
       "strop compile net.pt2 --calibrate samples.npy --target cortex-m55 -o out --max-ram 64K"});
}

}  // namespace strop::cli
