#include "runs/run_tests.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "runs/digest.h"
#include "runs/environment.h"
#include "runs/layout.h"
#include "runs/lines.h"
#include "runs/secrets.h"
#include "runs/stored.h"
#include "runs/test_log.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

// Pads every number with zeros.
std::string natural_sort_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const size_t digits = std::ranges::find_if_not(name, is_digit) - name.begin();
    key += digits > 0 ? fmt::format("{:0>20}", name.substr(0, digits)) : std::string(1, name[0]);
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return key;
}

// `repetitions` have the same layers.
Test merge_repetitions(std::vector<Test> repetitions) {
  const auto summary_of = [&](auto costs_of) {
    std::vector<Costs> samples;
    for (const Test& test : repetitions) samples.push_back(costs_of(test));
    return summarize(samples);
  };
  Test& merged = repetitions.front();
  merged.costs = summary_of([](const Test& test) { return test.costs; });
  for (size_t i = 0; i < merged.kernels.size(); ++i) {
    merged.kernels[i].costs = summary_of([&](const Test& test) { return test.kernels[i].costs; });
  }
  for (const Test& test : repetitions) {
    if (test.outcome == Outcome::Failed) merged.outcome = Outcome::Failed;
  }
  return std::move(merged);
}

LogFormat log_format_of(const Run& run, const fs::path& log_file, std::string_view log) {
  const fs::path path = run.directory / layout::kCommandType;
  if (const std::optional<std::string> name = read_optional_text(path)) {
    return with_context(path.string(), [&] { return parse_log_format(trim(*name)); });
  }
  // Where the log has a time in its name, the layout is from before there were types.
  return log_file.has_extension() ? detect_log_format(log) : LogFormat::Unknown;
}

std::vector<Kernel> unnamed_kernels(const Run& run, const Log& log) {
  std::set<std::string_view> named;
  for (const Test& test : log.tests) {
    for (const Kernel& kernel : test.kernels) named.insert(kernel.name);
  }
  std::vector<Kernel> kernels;
  for (const fs::path& file : list_folder(run.directory / layout::kCudaFolder)) {
    std::string name = file.filename();
    if (name.ends_with(".cu") && !named.contains(name))
      kernels.push_back({.name = std::move(name)});
  }
  return kernels;
}

// A log does not name a kernel if a test captured its output, as pytest does for all without -s.
void adopt_unnamed_kernels(Run& run, const fs::path& log_file, Log& log) {
  const std::vector<Kernel> kernels = unnamed_kernels(run, log);
  if (kernels.empty()) return;
  run.warnings.push_back(fmt::format(
      "{}: it does not name {}, compared here under '{}'. If this is pytest, run it with -v -s",
      log_file.string(), counted(std::ssize(kernels), "dumped kernel"), kUngroupedTest));
  const auto found = std::ranges::find(log.tests, kUngroupedTest, &Test::name);
  Test& test = found != log.tests.end() ? *found : log.tests.emplace_back();
  test.name = kUngroupedTest;
  test.kernels.insert(test.kernels.end(), kernels.begin(), kernels.end());
}

void locate_kernels(Run& run, Log& log) {
  const fs::path ptx_folder = run.directory / layout::kPtxFolder;
  std::set<std::string> ptx_names;
  for (const fs::path& file : list_folder(ptx_folder)) ptx_names.insert(file.filename());

  std::set<std::string_view> seen;
  std::set<std::string_view> overwritten;
  for (Test& test : log.tests) {
    for (Kernel& kernel : test.kernels) {
      kernel.cuda_file = run.directory / layout::kCudaFolder / kernel.name;
      const std::string ptx_name = fs::path(kernel.name).replace_extension(".ptx");
      const bool is_expected = !kernel.ptx_file.empty() && !ptx_names.empty();
      kernel.ptx_file = is_expected || ptx_names.contains(ptx_name) ? ptx_folder / ptx_name : "";
      if (!seen.insert(kernel.name).second) overwritten.insert(kernel.name);
    }
  }
  if (overwritten.empty()) return;
  run.warnings.push_back(
      fmt::format("{}: {} overwritten, {} first, and only the last text is compared. Set "
                  "NVFUSER_ENABLE=static_fusion_count",
                  run.directory.string(), counted(std::ssize(overwritten), "kernel file"),
                  *overwritten.begin()));
}

// Why the command cannot have reached its end, or nothing.
std::optional<std::string> why_cut_short(const Run& run, const fs::path& log_file, const Log& log) {
  constexpr int kSignalExitBase = 128;
  constexpr int kLastSignal = 64;
  const auto failed = [](const Test& test) { return test.outcome == Outcome::Failed; };
  const int code = run.exit_code.value_or(0);
  const bool is_abnormal = code > kSignalExitBase;
  if (is_abnormal && code <= kSignalExitBase + kLastSignal) {
    return fmt::format("the command was ended by signal {}", code - kSignalExitBase);
  }
  if (log_file.filename().string().starts_with(layout::kUnfinishedPrefix)) {
    return "the command was interrupted, or is still running";
  }
  if (!log.is_complete) return "the log stops before the end of the run";
  if (!run.exit_code)
    return fmt::format("no `{}` file says how the command ended", layout::kExitCode);
  // Failed tests explain a failed command.
  if (is_abnormal || (code != 0 && std::ranges::none_of(log.tests, failed))) {
    return fmt::format("the command failed with status {}", code);
  }
  return std::nullopt;
}

// A command that fails mostly says why in its last line.
std::string last_error_line(const Run& run) {
  constexpr size_t kLongestQuote = 200;
  if (run.exit_code.value_or(0) == 0) return {};
  const fs::path path = run.directory / layout::kErrors;
  const std::string errors(trim(read_optional_text(path).value_or("")));
  if (errors.empty()) return {};
  const std::string line = masked_command(errors.substr(errors.rfind('\n') + 1), own_variables());
  return fmt::format(". {} ends with: {}", path.string(), line.substr(0, kLongestQuote));
}

void report_cut_short(Run& run, const fs::path& file, std::string_view why, const Log& log) {
  run.was_cut_short = true;
  const std::string last =
      log.last_test.empty() ? "No test was seen" : "The last test seen is " + log.last_test;
  run.problems.push_back(
      fmt::format("{}: {}. {}{}", file.string(), why, last, last_error_line(run)));
}

}  // namespace

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code error;
  std::multimap<std::string, fs::path> by_key;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    by_key.emplace(natural_sort_key(entry->path().filename().string()), entry->path());
  }
  std::vector<fs::path> paths;
  paths.reserve(by_key.size());
  for (auto& [key, path] : by_key) paths.push_back(std::move(path));
  return paths;
}

std::vector<fs::path> find_logs(const fs::path& directory) {
  std::error_code ignored;
  if (is_regular_file(directory / layout::kOutput, ignored)) return {directory / layout::kOutput};
  std::vector<fs::path> logs = list_folder(directory);
  std::erase_if(logs, [&](const fs::path& path) {
    return !contains(path.filename().string(), layout::kOutput) || !is_regular_file(path, ignored);
  });
  return logs;
}

void read_models(Run& run) {
  // Sorted by content, since the files of concurrent commands are in no order.
  std::map<std::tuple<std::string, size_t, std::uint64_t>, std::vector<Test>> builds;
  for (const fs::path& file : list_folder(run.directory / layout::kResultsFolder)) {
    if (file.extension() != ".json") continue;
    try {
      Test test = read_result(file);
      std::uint64_t code = 0;
      for (const Kernel& kernel : test.kernels) code = digest(kernel.layer->code, code);
      builds[{test.name, test.kernels.size(), code}].push_back(std::move(test));
    } catch (const Error& error) {
      run.was_cut_short = true;
      run.problems.emplace_back(error.what());
    }
  }
  for (auto& [key, repetitions] : builds) {
    run.tests.push_back(merge_repetitions(std::move(repetitions)));
  }
}

void read_logged_tests(Run& run) {
  const std::vector<fs::path> logs = find_logs(run.directory);
  if (logs.empty()) {
    return report_cut_short(run, run.directory / layout::kOutput, "the log is missing", {});
  }
  require(logs.size() == 1, "{}: it holds {} logs, such as {} and {}. Keep only the run's own",
          run.directory.string(), logs.size(), logs.front().filename().string(),
          logs.back().filename().string());
  const fs::path& log_file = logs.front();
  std::string text;
  read_text(log_file, text);

  run.log_format = log_format_of(run, log_file, text);
  Log log = parse_log(text, run.log_format);
  if (log.last_test.empty() && !run.tests.empty()) log.last_test = run.tests.back().name;
  if (trim(text).empty() && run.tests.empty() && run.exit_code == 0) {
    report_cut_short(run, log_file, "the log is empty", log);
  } else if (const std::optional<std::string> why = why_cut_short(run, log_file, log)) {
    report_cut_short(run, log_file, *why, log);
  }
  if (!run.was_cut_short) adopt_unnamed_kernels(run, log_file, log);
  locate_kernels(run, log);

  for (Test& test : log.tests) {
    if (run.was_cut_short && test.name == kUngroupedTest) test.outcome = Outcome::Unfinished;
  }
  run.tests.insert(run.tests.begin(), std::make_move_iterator(log.tests.begin()),
                   std::make_move_iterator(log.tests.end()));
}

}  // namespace strop::runs
