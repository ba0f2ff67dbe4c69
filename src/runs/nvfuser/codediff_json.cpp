#include "runs/nvfuser/codediff_json.h"

#include <algorithm>

#include "runs/environment.h"
#include "runs/json_file.h"
#include "runs/nvfuser/log_builder.h"
#include "runs/nvfuser/logged_tests.h"
#include "runs/nvfuser/ptxas.h"
#include "runs/nvfuser/test_log.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::runs {
namespace {

// The value of `key` as text, and empty for null. A number from a log is a string in the JSON of
// `codediff.py parse`, and may be a number in that of `join`.
std::string text_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return {};
  return found->is_number() ? found->dump() : found->get<std::string>();
}

// `codediff.py` puts this line in the preamble for every index type, and "nvfuser_N" in the code
// for the name of every kernel.
constexpr std::string_view kIndexTypeForDisplay =
    "typedef int nvfuser_index_t; // NOTE: index type hard-coded as int for display only";
constexpr std::string_view kNameForDisplay = "nvfuser_N";

// Undoes what `codediff.py` did to the kernels' files, so that they compare with a run directory's.
class DumpRestorer {
 public:
  explicit DumpRestorer(const Json& run) : preamble_(text_of(run, "preamble")) {
    if (!preamble_.empty()) preamble_ += '\n';
  }

  DumpText restore(const Json& kernel, const std::string& file_name) {
    const std::string stem = std::filesystem::path(file_name).stem().string();
    const std::string number = stem.substr(stem.find_last_not_of("0123456789") + 1);
    std::string code = replace_all(text_of(kernel, "code"), kNameForDisplay, "nvfuser_" + number);
    // `codediff.py` drops a last brace as the end of a namespace, also where it ends a function.
    if (std::ranges::count(code, '{') > std::ranges::count(code, '}')) code += "\n}";
    DumpText text = {preamble_with(text_of(kernel, "index_type")), std::move(code)};
    if (std::string ptx = text_of(kernel, "ptx"); !ptx.empty()) text.ptx = std::move(ptx);
    return text;
  }

 private:
  std::shared_ptr<const std::string> preamble_with(const std::string& index_type) {
    std::shared_ptr<const std::string>& preamble = by_index_type_[index_type];
    if (preamble == nullptr) {
      preamble = std::make_shared<std::string>(replace_all(
          preamble_, kIndexTypeForDisplay, fmt::format("typedef {} nvfuser_index_t;", index_type)));
    }
    return preamble;
  }

  std::string preamble_;
  std::map<std::string, std::shared_ptr<const std::string>> by_index_type_;
};

Kernel decode_dumped_kernel(const Json& object, const Run& run, DumpRestorer& restorer) {
  Kernel kernel = {.name = object.at("filename"), .ptxas_info = text_of(object, "ptxas_info")};
  kernel.text = restorer.restore(object, kernel.name);
  kernel.cuda_file = fmt::format("{}: {}", run.directory.string(), kernel.name);
  if (kernel.text->ptx) {
    kernel.ptx_file = std::filesystem::path(kernel.name).replace_extension(".ptx").string();
  }
  Launches launches;
  const std::string launch_lines = text_of(object, "launch_params_str");
  for (const std::string_view line : lines_of(launch_lines)) launches.read(line);
  kernel.launch_parameters = launches.take();
  kernel.costs = gpu_costs(kernel.ptxas_info, kernel.launch_parameters);
  return kernel;
}

void decode_benchmark(const Json& result, Test& test) {
  const auto add = [&](const Quantity& quantity, const char* time_key, const char* unit_key) {
    const auto time = parse_milliseconds(text_of(result, time_key), text_of(result, unit_key));
    if (time) test.costs.push_back({&quantity, *time});
  };
  add(kTime, "gpu_time", "gpu_time_unit");
  add(kCpuTime, "cpu_time", "cpu_time_unit");
  test.iterations = parse_count(text_of(result, "iterations"));
}

void decode_tests(const Json& document, Run& run) {
  DumpRestorer restorer(document);
  for (const auto& [name, object] : document.at("kernel_map").get_ref<const Json::object_t&>()) {
    Test test = {.name = name,
                 .outcome = object.value("passed", true) ? Outcome::Passed : Outcome::Failed};
    for (const Json& kernel : object.at("kernels")) {
      test.kernels.push_back(decode_dumped_kernel(kernel, run, restorer));
    }
    if (const auto result = object.find("benchmark_result"); result != object.end()) {
      decode_benchmark(*result, test);
    }
    run.tests.push_back(std::move(test));
  }
}

void decode_description(const Json& document, Run& run) {
  run.suite = std::filesystem::path(text_of(document, "directory")).filename().string();
  run.label = text_of(document, "name");
  if (run.label.empty() || run.label == run.suite) run.label = run.directory.string();
  describe_command(run, trim(text_of(document, "command")), text_of(document, "env"));
  if (const std::string type = text_of(document, "command_type"); !type.empty()) {
    run.log_format = with_context(run.directory.string(), [&] { return parse_log_format(type); });
  }
  run.exit_code = parse_exit_code(text_of(document, "exit_code"));
  run.environment.nvcc_version = trim(text_of(document, "nvcc_version"));
  if (const auto gpus = document.find("gpu_names"); gpus != document.end()) {
    for (const Json& gpu : *gpus) run.environment.gpus.emplace_back(trim(gpu.get<std::string>()));
  }
  if (const auto git = document.find("git"); git != document.end()) {
    run.commit = {text_of(*git, "full_hash"),   text_of(*git, "title"),
                  text_of(*git, "author_name"), text_of(*git, "author_email"),
                  text_of(*git, "author_time"), text_of(*git, "commit_time")};
    run.uncommitted_patch = trim(text_of(*git, "diff"));
  }
}

}  // namespace

Run read_codediff_json(const std::filesystem::path& path) {
  constexpr std::string_view kWayOut =
      "Give a run directory, or the JSON that `codediff.py parse` makes of one";
  Run run = {.directory = path};
  read_json_file(path, kWayOut, [&](const Json& document) {
    require(document.contains("kernel_map"), "{}: this file holds no run. {}", path.string(),
            kWayOut);
    decode_description(document, run);
    decode_tests(document, run);
  });
  const std::optional<std::string> why =
      run.tests.empty() ? "it holds no test" : why_command_failed(run.exit_code, run.tests);
  if (why) {
    run.was_cut_short = true;
    run.problems.push_back(fmt::format("{}: {}. Record the run again", path.string(), *why));
  }
  return run;
}

}  // namespace strop::runs
