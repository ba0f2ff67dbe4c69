#include "runs/record.h"

#include <algorithm>
#include <functional>
#include <random>

#include "runs/digest.h"
#include "runs/environment.h"
#include "runs/layout.h"
#include "runs/model.h"
#include "runs/run_directory.h"
#include "runs/stored.h"
#include "support/error.h"
#include "support/os/environment.h"
#include "support/output.h"
#include "support/text.h"

namespace strop::runs {
namespace {

OutputFile result_file(const std::filesystem::path& directory, Test test, std::uint64_t id,
                       const Secrets& secrets) {
  test.model = secrets.removed_from_name(test.model);
  constexpr size_t kLongestStem = 80;
  std::string stem = test.name.substr(0, kLongestStem);
  std::ranges::replace_if(stem, std::not_fn(is_word_character), '-');
  return {directory / layout::kResultsFolder / fmt::format("{}-{:016x}.json", stem, id),
          encode_result(test)};
}

std::string variable(const char* name) { return os::variable(name).value_or(""); }

void add_to_compared_run(Test test) {
  const Secrets secrets(own_variables());
  // pytest gives "path::name (call)".
  if (const std::string current = variable(kPytestVariable); !current.empty()) {
    test.name = fmt::format(
        "{}: {}", secrets.removed_from_name(current.substr(0, current.rfind(" ("))), test.name);
  }
  std::random_device random;
  const std::uint64_t unique = std::uniform_int_distribution<std::uint64_t>()(random);
  const OutputFile file = result_file(variable(kRecordVariable), std::move(test), unique, secrets);
  write_file(file.path, file.bytes);
}

// The results that `directory` should hold already. Fails unless it is unused or from `--record`.
std::set<std::string> earlier_results(const std::filesystem::path& directory) {
  std::error_code ignored;
  const auto has = [&](std::string_view name) { return exists(directory / name, ignored); };
  if (has(layout::kManifest)) {
    const Manifest manifest = read_manifest(directory / layout::kManifest);
    if (manifest.recipe.empty()) return manifest.results.value_or(std::set<std::string>());
  }
  require(!has(layout::kVariables) && !has(layout::kCommand) && !has(layout::kOutput),
          "{}: this folder holds files that --record did not write. Name a new folder",
          directory.string());
  return {};
}

std::vector<OutputFile> files_for_tests(const std::filesystem::path& directory,
                                        const std::string& command, std::span<const Test> tests) {
  std::set<std::string> names = earlier_results(directory);
  Run run = {
      .directory = directory, .exit_code = 0, .commit = find_commit("HEAD").value_or(Commit())};
  capture_command(run, command);
  std::vector<OutputFile> files;
  std::map<std::uint64_t, std::uint64_t> repetitions;
  for (const Test& test : tests) {
    const std::uint64_t id = digest(test.name, digest(test.model));
    files.push_back(result_file(directory, test, id + repetitions[id]++, run.secrets));
    names.insert(files.back().path.filename().string());
  }
  const std::vector<OutputFile> description = describe_run(run, /*recipe=*/"", names);
  files.insert(files.begin(), description.begin(), description.end());
  return files;
}

}  // namespace

std::vector<OutputFile> record_files(const std::filesystem::path& directory,
                                     std::span<const Measurement> results) {
  std::vector<Test> tests;
  for (const Measurement& result : results) tests.push_back(test_of(result));
  return files_for_tests(directory, "strop bench", tests);
}

std::vector<OutputFile> record_files(const std::filesystem::path& directory,
                                     const Evaluation& result) {
  const Test test = test_of(result);
  return files_for_tests(directory, "strop eval", {&test, 1});
}

bool is_comparing() { return !variable(kRecordVariable).empty(); }

void record_if_comparing(const Evaluation& result) {
  if (is_comparing()) add_to_compared_run(test_of(result));
}

void record_if_comparing(const Measurement& result) {
  if (is_comparing()) add_to_compared_run(test_of(result));
}

void record_if_comparing(const std::string& model, const std::string& target,
                         const Schedule& schedule, const Graph& graph,
                         const std::optional<QuantizationReport>& quantization) {
  if (is_comparing()) add_to_compared_run(test_of(model, target, schedule, &graph, quantization));
}

}  // namespace strop::runs
