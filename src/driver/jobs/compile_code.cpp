#include "driver/jobs/compile_code.h"

#include "driver/arrays.h"
#include "driver/budgets.h"
#include "driver/quantization.h"
#include "driver/remedies.h"
#include "driver/verification.h"
#include "runs/record.h"
#include "support/error.h"
#include "support/process.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

std::string how_to_get_missing_program(const TargetRow& target) {
  for (const OutsideProgram& program : target.programs) {
    if (!program.is_optional && !find_program(program.name)) return program.how_to_get;
  }
  return {};
}

// Fills in the verification, or else why there is none. `calls` is empty if they are yet to be
// made.
Compiled verify_if_possible(const Build& build, Executable& executable,
                            std::vector<Tensors> calls) {
  if (auto obstacle = executable.why_cannot_run()) {
    return {.why_not_run = std::move(*obstacle),
            .how_to_get_tools = how_to_get_missing_program(build.row())};
  }
  try {
    if (calls.empty()) calls = usual_calls(build.model());
  } catch (const Error& error) {
    return {.why_not_run = error.what()};
  }

  constexpr std::string_view kWayOut = "--no-verify writes the C without running it";
  try {
    Verification verification = verify_build(build, executable, calls);
    if (verification.is_inconclusive) verification.summary += fmt::format(". Or {}", kWayOut);
    return {.verification = std::move(verification)};
  } catch (const Error& error) {
    fail("{}. Nothing was written; {}", error.what(), kWayOut);
  }
}

std::vector<BudgetCheck> judge_budgets(const Compiled& compiled, const Build& build) {
  const Budget budget = build.options().budget.or_else(build.row().capacity);
  const MemoryUse used = compiled.memory_use();
  const Method method = compiled.artifact.measured ? Method::Counted : Method::Estimated;
  Measurement figures = {.target = build.target_name(), .schedule = compiled.schedule};
  if (compiled.artifact.is_model_file()) figures.offload.emplace();
  figures.add_count(kRam, used.ram_bytes, method);
  figures.add_count(kFlash, used.flash_bytes, method);
  if (budget.flash_bytes && used.flash_bytes > *budget.flash_bytes) {
    try_remedies(figures, build, seeded_calls(build.model().as_read, 1));
  }
  std::vector<BudgetCheck> checks =
      check_budgets(figures, build.options().budget, build.row().capacity);
  for (BudgetCheck& check : checks) {
    if (compiled.artifact.may_fit_after_all && !check.is_met()) {
      check.advice =
          "Only a build can tell whether this plan fits, or a smaller one has to take its place.";
    }
  }
  return checks;
}

}  // namespace

void CheckedCode::record(const std::string& target) const {
  const Model& model = build.model();
  runs::record_if_comparing(model.name, target, compiled.schedule, build.deployment().graph(),
                            model.quantization());
}

CheckedCode checked_code(const Model& model, const std::string& target,
                         const CompileOptions& options, const BuildOptions& build_options) {
  Build build(model, find_target(target, Job::Compile), build_options);
  require_figures_for(build_options.budget, build.row());
  build.require_supported();
  require_unchanged_interface(model, build_options.io);

  // The user's arrays must suit the model even where nothing will be run, and a self-test cannot do
  // without inputs. Otherwise a lack of inputs only leaves the code unverified.
  const bool has_self_test = options.with_benchmark || !options.package.empty();
  std::vector<Tensors> calls;
  if (!options.inputs.empty() || has_self_test) calls = calls_or_usual(model, options.inputs);
  ArtifactOptions wanted = {.name = options.name,
                            .is_for_device = true,
                            .stream = model.stream,
                            .classes = model.signature.classes};
  if (has_self_test) {
    wanted.self_test = {build.deployment().deployed_inputs(calls.front()),
                        std::filesystem::path(model.name).filename().string(), model.macs};
  }

  std::unique_ptr<Executable> executable = build.executable(wanted);
  Compiled compiled = for_model(model.name, [&] {
    return options.verifies ? verify_if_possible(build, *executable, std::move(calls))
                            : Compiled{.why_not_run = "--no-verify was given"};
  });
  compiled.artifact = for_model(model.name, [&] { return executable->artifact(); });
  compiled.artifact.stream = model.stream;
  compiled.schedule = executable->schedule();
  compiled.budgets = judge_budgets(compiled, build);
  clear_progress();
  return {std::move(build), std::move(executable), std::move(compiled)};
}

}  // namespace strop::driver
