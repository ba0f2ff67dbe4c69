#include "runs/nvfuser/logged_tests.h"

#include <algorithm>
#include <set>

#include "runs/folder.h"
#include "runs/layout.h"
#include "runs/nvfuser/test_log.h"
#include "runs/secrets.h"
#include "runs/text_file.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

LogFormat log_format_of(const Run& run, const fs::path& log_file, std::string_view log) {
  const fs::path path = run.directory / layout::kCommandType;
  if (const std::optional<std::string> name = read_optional_text(path)) {
    return with_context(path.string(), [&] { return parse_log_format(trim(*name)); });
  }
  // nvFuser's older layout, with `stdout-<time>.log`, has no file `command_type`.
  return log_file.has_extension() ? detect_log_format(log) : LogFormat::Unknown;
}

std::vector<Kernel> unnamed_kernels(const Run& run, const Log& log) {
  std::set<std::string_view> named;
  for (const Test& test : log.tests) {
    for (const Kernel& kernel : test.kernels) named.insert(kernel.name);
  }
  std::vector<Kernel> kernels;
  for (const fs::path& file : list_folder(run.directory / layout::kCudaFolder)) {
    std::string name = file.filename().string();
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
  std::error_code ignored;
  const bool keeps_ptx = is_directory(ptx_folder, ignored);
  std::set<std::string> ptx_names;
  for (const fs::path& file : list_folder(ptx_folder)) ptx_names.insert(file.filename().string());

  std::set<std::string_view> seen;
  std::set<std::string_view> overwritten;
  for (Test& test : log.tests) {
    for (Kernel& kernel : test.kernels) {
      kernel.cuda_file = (run.directory / layout::kCudaFolder / kernel.name).string();
      const std::string ptx_name = fs::path(kernel.name).replace_extension(".ptx").string();
      const bool has_ptx = ptx_names.contains(ptx_name);
      kernel.has_lost_ptx = keeps_ptx && !has_ptx && !kernel.ptx_file.empty();
      kernel.ptx_file = has_ptx ? (ptx_folder / ptx_name).string() : "";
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

constexpr int kSignalExitBase = 128;

bool is_signal_status(int code) {
  constexpr int kLastSignal = 64;
  return code > kSignalExitBase && code <= kSignalExitBase + kLastSignal;
}

// Why the command cannot have reached its end, or nothing.
std::optional<std::string> why_cut_short(const Run& run, const fs::path& log_file, const Log& log) {
  // A signal is the cause of whatever else is wrong.
  if (!is_signal_status(run.exit_code.value_or(0))) {
    if (log_file.filename().string().starts_with(layout::kUnfinishedPrefix)) {
      return "the command was interrupted, or is still running";
    }
    if (!log.is_complete) return "the log stops before the end of the run";
  }
  return why_command_failed(run.exit_code, log.tests);
}

// A command that fails mostly says why in its last line.
std::string last_error_line(const Run& run) {
  constexpr size_t kLongestQuote = 200;
  if (run.exit_code.value_or(0) == 0) return {};
  const fs::path path = run.directory / layout::kErrors;
  const std::string errors(trim(read_optional_text(path).value_or("")));
  if (errors.empty()) return {};
  // The first release of strop masked some variables in `env`, and left their values in the logs.
  Secrets secrets(own_variables());
  secrets.add(run.secrets);
  const std::string line = secrets.removed_from(errors.substr(errors.rfind('\n') + 1));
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

std::vector<fs::path> find_logs(const fs::path& directory) {
  std::error_code ignored;
  if (is_regular_file(directory / layout::kOutput, ignored)) return {directory / layout::kOutput};
  std::vector<fs::path> logs = list_folder(directory);
  std::erase_if(logs, [&](const fs::path& path) {
    return !contains(path.filename().string(), layout::kOutput) || !is_regular_file(path, ignored);
  });
  return logs;
}

std::optional<int> parse_exit_code(std::string_view text) {
  // On Windows, a crash gives a negative code.
  const bool is_negative = text.starts_with('-');
  const std::optional<std::int64_t> size = parse_count(text.substr(is_negative ? 1 : 0));
  if (!size) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>(*size, INT32_MAX)) * (is_negative ? -1 : 1);
}

std::optional<std::string> why_command_failed(std::optional<int> exit_code,
                                              std::span<const Test> tests) {
  if (!exit_code) return fmt::format("no `{}` file says how the command ended", layout::kExitCode);
  if (is_signal_status(*exit_code)) {
    return fmt::format("the command was ended by signal {}", *exit_code - kSignalExitBase);
  }
  const bool is_explained = *exit_code > 0 && *exit_code <= kSignalExitBase &&
                            std::ranges::count(tests, Outcome::Failed, &Test::outcome) > 0;
  if (*exit_code == 0 || is_explained) return std::nullopt;
  return fmt::format("the command failed with status {}", *exit_code);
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
