#include "driver/compile.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "report/bench.h"
#include "report/compile.h"
#include "support/error.h"

namespace strop::cli {
namespace {

struct CompileArguments {
  Options options() {
    Options list = {
        model_argument(path),
        {"--target", &target, "T", "The core", cortex_m::target_names(), true},
        {"-o,--output", &directory, "DIR", "Where to write NAME.h and NAME.c", {}, true},
        {"--name", &name, "NAME",
         "Of the files, and the prefix of what they declare (default model)"},
        {"--with-benchmark", &with_benchmark, "",
         "Add NAME_benchmark, a self-test whose output `strop bench --from-log` reads"},
    };
    model.add_to(list);
    build.add_to(list);
    add_io_options(build.io, list);
    build.add_memory_budgets_to(list);
    return list;
  }

  int run() const {
    const driver::BuildOptions build_options = build.parse({target});
    require(!is_standard_output(directory), "-o takes a folder, so it cannot be -");
    const Outputs outputs({std::filesystem::path(directory) / (name + ".c")}, model.files({path}));
    const driver::Model loaded = driver::load_model(path, model.parse());
    const Compiled compiled =
        driver::compile(loaded, {target, directory, name, with_benchmark}, build_options);

    if (const auto quantization = loaded.quantization()) {
      outputs.print(report::quantization_text(*quantization, outputs.colour()) + "\n");
    }
    outputs.print(report::compile_text(compiled, outputs.colour()));
    return std::ranges::all_of(compiled.budgets, &BudgetCheck::is_met) ? kExitSuccess
                                                                       : kExitDifference;
  }

  std::string path;
  std::string target;
  std::string directory;
  std::string name = "model";
  bool with_benchmark = false;
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command compile_command() {
  return make_command<CompileArguments>(
      "compile", "Write dependency-free C for a Cortex-M firmware project",
      {"strop compile kws.tflite --target cortex-m4 -o firmware/kws --name kws",
       "strop compile net.pt2 --calibrate samples.npy --target cortex-m55 -o out --max-ram 64K"});
}

}  // namespace strop::cli
