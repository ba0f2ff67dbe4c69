#include "driver/jobs/inspect.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/outputs.h"
#include "driver/unsupported.h"
#include "report/data.h"
#include "report/inspect.h"
#include "support/output.h"

namespace strop::cli {
namespace {

struct InspectArguments {
  Options options() {
    Options list = {
        model_argument(path),
        runnable_target_option(target),
        {"--json", &json, "FILE", "Write the report as JSON; - is standard output"},
        {"--graph", &sections.graph, "", "Print the graph after the passes"},
        {"--explain", &sections.explain, "",
         "Say why each provider or kernel was or wasn't chosen"},
    };
    model.add_to(list);
    build.add_to(list);
    add_io_options(build.io, list);
    build.add_memory_budgets_to(list);
    build.add_host_options_to(list);
    return list;
  }

  int run() const {
    const driver::BuildOptions build_options = build.parse({target}, driver::Job::Run);
    const Outputs outputs({json, model.save_recipe}, model.files({path}));
    const driver::IoType io = driver::io_type_for({&target, 1}, build_options.io);
    driver::DataReader reader(model.data);
    const driver::Model loaded = driver::load_model(
        path,
        model.parse(reader, io, driver::destination_for({&target, 1}, build_options), build.cache));
    const DataReports data = loaded.unsupported.empty() ? reader.finish() : DataReports();
    const Inspection inspection = driver::inspect({loaded, target, build_options});

    if (!json.empty()) write_file(json, report::inspect_json(inspection, sections, data));
    outputs.print(report::data_text(data) +
                  report::inspect_text(inspection, sections, outputs.colour()));
    driver::refuse_unsupported(loaded, inspection.unsupported);
    return kExitSuccess;
  }

  std::string path;
  std::string target{driver::kHost};
  std::string json;
  report::InspectSections sections;
  ModelFlags model;
  BuildFlags build;
};

}  // namespace

Command inspect_command() {
  return make_command<InspectArguments>(
      "inspect",
      "Show a model's inputs, outputs, operators and memory, and all that is unsupported",
      {"strop inspect kws.tflite --target cortex-m4", "strop inspect net.pt2 --graph --explain"});
}

}  // namespace strop::cli
