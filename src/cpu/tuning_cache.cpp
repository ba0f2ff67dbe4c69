// The file has a line with its version, a line with the CPU's name, and then for each step a line
// with its nanoseconds, a tab and its description.

#include "cpu/tuning_cache.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/mapped_file.h"
#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/output.h"
#include "support/text.h"

namespace strop::cpu {
namespace {

constexpr std::string_view kTuningVersion = "strop tuning cache 1";

std::string file_name_for(std::string cpu) {
  std::ranges::replace_if(cpu, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return cpu + ".txt";
}

std::pair<std::string, double> parse_timed_step(std::string_view line, size_t number) {
  double nanoseconds = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), nanoseconds);
  line.remove_prefix(end - line.data());
  require(error == std::errc() && std::isfinite(nanoseconds) && nanoseconds >= 0 &&
              line.starts_with('\t'),
          "line {} is damaged", number);
  return {std::string(trim(line)), nanoseconds};
}

// Keeps others from reading and replacing the file at the same time. Where locks do not work, the
// worst outcome is that some steps are timed again.
Descriptor lock_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return os::lock_folder(folder);
}

}  // namespace

TuningCache::TuningCache(const std::filesystem::path& folder, std::string cpu)
    : cpu_(std::move(cpu)) {
  if (folder.empty()) return;
  path_ = folder / file_name_for(cpu_);
  try {
    times_ = read();
  } catch (const Error& error) {
    warn(fmt::format("ignoring the tuning cache {}: {}", path_.string(), error.what()));
  }
}

TuningCache::Times TuningCache::read() const {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path_, ignored)) return {};
  const MappedFile file(path_);
  require(file.text().ends_with('\n'), "it is cut short, or not a tuning cache");
  const std::vector<std::string_view> lines = split(trim(file.text()), '\n');
  require(lines.size() >= 2 && trim(lines[0]) == kTuningVersion, "it does not start with '{}'",
          kTuningVersion);
  require(trim(lines[1]) == cpu_, "it was made on another CPU");
  Times times;
  for (size_t i = 2; i < lines.size(); ++i) times.insert(parse_timed_step(lines[i], i + 1));
  return times;
}

std::optional<double> TuningCache::find(const std::string& step) const {
  const auto found = times_.find(step);
  return found != times_.end() ? std::optional(found->second) : std::nullopt;
}

void TuningCache::add(const std::string& step, double nanoseconds) {
  times_[step] = nanoseconds;
  has_news_ = true;
}

void TuningCache::save() const {
  if (!has_news_ || path_.empty()) return;
  const Descriptor lock = lock_folder(path_.parent_path());
  Times all;
  try {
    all = read();
  } catch (const Error&) {
    all = {};  // The constructor has warned of it, and now it is replaced.
  }
  all.insert(times_.begin(), times_.end());

  std::string text = fmt::format("{}\n{}\n", kTuningVersion, cpu_);
  for (const auto& [step, nanoseconds] : all) text += fmt::format("{}\t{}\n", nanoseconds, step);
  try {
    write_file(path_, text);
  } catch (const Error& error) {
    warn(fmt::format("the tuning results are not kept: {}", error.what()));
  }
}

std::filesystem::path default_tuning_folder() {
  const std::filesystem::path cache = os::cache_folder();
  return cache.empty() ? cache : cache / "strop" / "tuning";
}

}  // namespace strop::cpu
