#include "strop/compile.h"

#include <algorithm>

#include "api/model_contents.h"
#include "driver/data_reader.h"
#include "driver/destination.h"
#include "driver/jobs/compile.h"
#include "driver/quantization.h"
#include "driver/settings.h"
#include "report/compile.h"
#include "support/output_paths.h"

namespace strop {

CompileResult compile(const std::filesystem::path& model, const std::filesystem::path& directory,
                      const CompileOptions& options) {
  require(!directory.empty(), "the output path is empty. Name a folder");
  const driver::CompileOptions job = {.target = options.target,
                                      .directory = directory,
                                      .name = options.name,
                                      .with_benchmark = options.with_benchmark,
                                      .verifies = options.verify,
                                      .package = options.package};
  const std::vector<std::string> targets = {job.leading_target()};
  driver::BuildSettings settings = {.optimize = options.optimize};
  if (options.max_ram) settings.max_ram = std::to_string(*options.max_ram);
  if (options.max_flash) settings.max_flash = std::to_string(*options.max_flash);
  const driver::BuildOptions build = settings.parse(targets, driver::Job::Compile);
  check_output_paths(job.files(), {model.string()});

  driver::DataReader reader({});
  driver::ModelOptions loading = model_options_of(options.load);
  loading.quantization =
      driver::QuantizationSettings().parse(driver::io_type_for(targets, build.io),
                                           driver::destination_for(targets, build, options.verify));
  driver::Sources samples;
  for (const std::filesystem::path& path : options.calibrate)
    samples.push_back({.path = path.string()});
  if (!samples.empty())
    loading.calibration = [&](const driver::Model& read) {
      return reader.calibration(read, samples);
    };
  const driver::Model loaded = driver::load_model(model, loading);
  const DataReports data = reader.finish();

  const Compiled compiled = driver::compile(loaded, job, build);
  if (compiled.verification && !compiled.verification->passed)
    fail("{}: not verified, so nothing was written: {}", loaded.name,
         compiled.verification->summary);
  CompileResult result = {
      .is_verified = compiled.verification.has_value(),
      .meets_budgets = std::ranges::all_of(compiled.budgets, &BudgetCheck::is_met),
      .json = report::compile_json(compiled, loaded.quantization(), data)};
  for (const OutputFile& file : compiled.artifact.files) result.files.push_back(file.path);
  return result;
}

}  // namespace strop
