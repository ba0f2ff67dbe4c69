#include "runs/record.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "runs/digest.h"
#include "runs/environment.h"
#include "runs/layout.h"
#include "runs/lines.h"
#include "runs/run_directory.h"
#include "runs/stored.h"
#include "support/error.h"
#include "support/output.h"
#include "support/text.h"

namespace strop::runs {
namespace {

template <typename Number>
void add_cost(Costs& costs, const Quantity& quantity, std::optional<Number> value) {
  if (value) costs.push_back({&quantity, static_cast<double>(*value)});
}

Kernel kernel_of(const Step& step) {
  Kernel kernel = {.name = step.name,
                   .layer = Layer{.code = step.code,
                                  .operators = join(step.kinds, ", "),
                                  .nodes = step.nodes,
                                  .sources = step.sources}};
  // Where cycles are estimated, the time only restates them.
  if (!step.estimated_cycles) add_cost(kernel.costs, kTime, step.median_ms);
  add_cost(kernel.costs, kInstructions, step.instructions);
  add_cost(kernel.costs, kCycles, step.estimated_cycles);
  add_cost(kernel.costs, kRam, std::optional(step.ram_bytes));
  add_cost(kernel.costs, kFlash, step.flash_bytes);
  return kernel;
}

// The name leaves the model's folder out, which is often a temporary one.
Test test_of(const std::string& model, const std::string& target, const Schedule& schedule) {
  const std::string file_name = std::filesystem::path(model).filename();
  Test test = {.name = file_name + " on " + target, .model = model, .arena = schedule.blocks};
  for (const Step& step : schedule.steps) test.kernels.push_back(kernel_of(step));
  return test;
}

Test test_of(const Measurement& result) {
  Test test = test_of(result.model, result.target, result.schedule);
  if (result.verification && !result.verification->passed) test.outcome = Outcome::Failed;
  if (const auto* host = std::get_if<HostCost>(&result.cost)) {
    if (host->threads > 1) test.name += fmt::format(" with {} threads", host->threads);
    add_cost(test.costs, kTime, std::optional(host->median_ms));
  } else if (const auto* mcu = std::get_if<McuCost>(&result.cost)) {
    add_cost(test.costs, kInstructions, std::optional(mcu->instructions));
    add_cost(test.costs, kCycles, std::optional(mcu->estimated_cycles));
  } else {
    add_cost(test.costs, kCycles, std::optional(std::get<NpuCost>(result.cost).estimated_cycles));
  }
  add_cost(test.costs, kRam, std::optional(result.ram_bytes()));
  add_cost(test.costs, kFlash, result.flash_bytes());
  return test;
}

OutputFile result_file(const std::filesystem::path& directory, const Test& test, std::uint64_t id) {
  constexpr size_t kLongestStem = 80;
  std::string stem = test.name.substr(0, kLongestStem);
  std::ranges::replace_if(stem, std::not_fn(is_word_character), '-');
  return {directory / layout::kResultsFolder / fmt::format("{}-{:016x}.json", stem, id),
          encode_result(test)};
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void add_to_compared_run(Test test) {
  // pytest gives "path::name (call)".
  if (const std::string_view current = variable("PYTEST_CURRENT_TEST"); !current.empty()) {
    test.name = fmt::format("{}: {}", current.substr(0, current.rfind(" (")), test.name);
  }
  std::random_device random;
  const std::uint64_t unique = std::uniform_int_distribution<std::uint64_t>()(random);
  const OutputFile file = result_file(variable(kRecordVariable), test, unique);
  write_file(file.path, file.bytes);
}

bool is_comparing() { return !variable(kRecordVariable).empty(); }

void require_ours_or_unused(const std::filesystem::path& directory) {
  std::error_code ignored;
  const auto has = [&](std::string_view name) { return exists(directory / name, ignored); };
  const bool is_used = has(layout::kVariables) || has(layout::kCommand) || has(layout::kOutput);
  const bool is_ours =
      has(layout::kManifest) && read_manifest(directory / layout::kManifest).recipe.empty();
  require(is_ours || !is_used,
          "{}: this folder holds files that --record did not write. Name a new folder",
          directory.string());
}

}  // namespace

void record(const std::filesystem::path& directory, std::span<const Measurement> results) {
  require_ours_or_unused(directory);
  const Run run = {.directory = directory,
                   .command = "strop bench",
                   .exit_code = 0,
                   .commit = find_commit("HEAD").value_or(Commit()),
                   .environment = capture_environment()};
  std::vector<OutputFile> files = describe_run(run, /*recipe=*/"");
  std::map<std::uint64_t, std::uint64_t> repetitions;
  for (const Measurement& result : results) {
    const Test test = test_of(result);
    const std::uint64_t id = digest(test.name, digest(test.model));
    files.push_back(result_file(directory, test, id + repetitions[id]++));
  }
  write_files(files);
}

void record_if_comparing(const Measurement& result) {
  if (is_comparing()) add_to_compared_run(test_of(result));
}

void record_if_comparing(const std::string& model, const std::string& target,
                         const Schedule& schedule) {
  if (!is_comparing()) return;
  Test test = test_of(model, target, schedule);
  add_cost(test.costs, kArena, std::optional(schedule.arena_bytes));
  add_to_compared_run(std::move(test));
}

}  // namespace strop::runs
