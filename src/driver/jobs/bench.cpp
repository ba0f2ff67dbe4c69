#include "driver/jobs/bench.h"

#include <algorithm>
#include <list>

#include "driver/budgets.h"
#include "driver/real_time.h"
#include "driver/remedies.h"
#include "driver/verification.h"
#include "runs/record.h"
#include "runs/text_file.h"
#include "support/error.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

void judge(Measurement& result, const BuildOptions& asked, const Budget& capacity,
           const std::optional<Stream>& stream) {
  result.real_time = real_time_of(result, asked.pace, stream);
  result.budgets = check_budgets(result, asked.budget, capacity);
  if (const auto limit = asked.pace.max_share)
    result.budgets.push_back(check_share(result, *limit));
}

Measurement measure(const Build& build, std::span<const Tensors> calls, const BuildOptions& asked) {
  const Model& model = build.model();
  const std::unique_ptr<Executable> executable = build.executable();
  Measurement result = for_model(model.name, [&] {
    std::optional<Verification> verification;
    if (build.row().jobs.contains(Job::Run)) verification = verify_build(build, *executable, calls);
    Measurement measured = measure_call(build, *executable, calls.front());
    measured.verification = std::move(verification);
    return measured;
  });
  try_remedies(result, build, calls);
  judge(result, asked, build.row().capacity, model.stream);
  if (result.platform.why_cycles_are_rough) {
    warn(fmt::format("the cycles of {} on {} are only rough. See `strop doctor`", result.model,
                     result.target));
  }
  return result;
}

}  // namespace

Measurement measure_call(const Build& build, Executable& executable, const Tensors& inputs) {
  const Model& model = build.model();
  show_progress(fmt::format("Measuring {} on {}", model.name, build.target_name()));
  Measurement result = executable.measure(build.deployment().deployed_inputs(inputs));
  result.model = model.name;
  result.target = build.target_name();
  result.macs = model.macs;
  result.graph = std::make_shared<Graph>(build.deployment().graph().clone());
  result.quantization = model.quantization();
  result.stream = model.stream;
  return result;
}

std::vector<Measurement> bench(std::span<const Model> models, std::span<const std::string> targets,
                               const BuildOptions& options, std::span<const NamedArrays> inputs) {
  std::vector<const TargetRow*> rows;
  for (const std::string& name : targets) rows.push_back(&find_target(name, Job::Bench));
  // Beside a device the host is there for comparison, so the budgets are not about it.
  const bool has_device = std::ranges::any_of(rows, &TargetRow::is_device);
  BuildOptions unlimited = options;
  unlimited.budget = {};
  unlimited.pace.max_share.reset();
  const auto asked_of = [&](const TargetRow& row) -> const BuildOptions& {
    return row.is_device || !has_device ? options : unlimited;
  };
  for (const TargetRow* row : rows) {
    require_figures_for(asked_of(*row).budget, *row);
    require_figures_for(asked_of(*row).pace, *row);
  }

  std::list<std::pair<Build, std::vector<Tensors>>> builds;
  for (const Model& model : models) {
    std::vector<Tensors> calls;
    for (const TargetRow* row : rows) {
      Build build(model, *row, aimed_at_share(options, steps_per_call_of(model.stream)));
      build.require_supported();
      if (calls.empty()) calls = calls_or_usual(model, inputs[&model - models.data()]);
      builds.emplace_back(std::move(build), calls);
    }
  }

  std::vector<Measurement> results;
  for (const auto& [build, calls] : builds) {
    results.push_back(measure(build, calls, asked_of(build.row())));
    runs::record_if_comparing(results.back());
  }
  clear_progress();
  return results;
}

std::vector<Measurement> bench_from_log(const std::string& path, const BuildOptions& options) {
  require(!options.budget.milliseconds || options.clock_mhz,
          "a log counts cycles, so --max-ms needs the board's clock. Add --clock-mhz");
  require(!options.pace.max_share || options.clock_mhz,
          "a log counts cycles, so --max-share needs the board's clock. Add --clock-mhz");
  require(!options.pace.sample_rate,
          "a log does not tell how many samples a call takes. Use --period-ms, not --sample-rate");
  constexpr size_t kMostLogMiB = 256;
  const MappedFile file(path == "-" ? "/dev/stdin" : path);
  require(file.text().size() <= kMostLogMiB << 20,
          "{}: a board's log may hold {} MiB, which is the limit. Keep only the self-test's lines",
          path, kMostLogMiB);
  std::string log(file.text());
  with_context(path, [&] { runs::clean_text(log); });
  std::vector<Measurement> results =
      with_context(path, [&] { return read_board_log(log, options.clock_mhz); });
  for (Measurement& result : results) judge(result, options, {}, std::nullopt);
  return results;
}

bool is_acceptable(const Measurement& result) {
  return (!result.verification || result.verification->passed) &&
         std::ranges::all_of(result.budgets, &BudgetCheck::is_met);
}

}  // namespace strop::driver
