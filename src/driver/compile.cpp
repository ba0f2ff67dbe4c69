#include "driver/compile.h"

#include <algorithm>

#include "driver/verification.h"
#include "runs/record.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::driver {

Compiled compile(const Model& model, const CompileOptions& options,
                 const BuildOptions& build_options) {
  const std::vector<std::string> cores = cortex_m::target_names();
  require(std::ranges::count(cores, options.target) > 0,
          "there is no C output for the target '{}'. Choose from {}", options.target,
          join(cores, ", "));
  const Build build(model, options.target, build_options);
  build.require_supported();

  cortex_m::Options settings = cortex_m_options(options.target, build_options);
  settings.name = options.name;
  if (options.with_benchmark) {
    settings.self_test = {build.deployment().deployed_inputs(usual_calls(model).front()),
                          std::filesystem::path(model.name).filename().string(), model.macs};
  }
  show_progress(fmt::format("Compiling {} for {}", model.name, options.target));
  Compiled compiled = for_model(
      model.name, [&] { return cortex_m::compile(build.deployment().graph(), settings); });

  for (OutputFile& file : compiled.files) file.path = options.directory / file.path;
  write_files(compiled.files);
  runs::record_if_comparing(model.name, options.target, compiled.schedule);
  clear_progress();
  return compiled;
}

}  // namespace strop::driver
