#include "driver/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::driver {
namespace {

template <typename Meaning>
using Choices = std::vector<std::pair<std::string, Meaning>>;

const Choices<IoType> kIoTypes = {
    {"int8", IoType::Quantized}, {"int16", IoType::Int16}, {"float", IoType::Float}};
const Choices<Goal> kGoals = {{"balanced", Goal::Balanced},
                              {"speed", Goal::Speed},
                              {"ram", Goal::Ram},
                              {"flash", Goal::Flash}};
const Choices<cpu::Precision> kPrecisions = {{"float32", cpu::Precision::Float32},
                                             {"bf16", cpu::Precision::Bfloat16}};

template <typename Meaning>
std::vector<std::string> names_in(const Choices<Meaning>& choices) {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : choices) names.push_back(name);
  return names;
}

template <typename Meaning>
Meaning chosen(std::string_view flag, const std::string& text, const Choices<Meaning>& choices) {
  for (const auto& [name, meaning] : choices) {
    if (name == text) return meaning;
  }
  fail("{}: there is no '{}'. {}", flag, text, choose_from(names_in(choices), text));
}

std::optional<std::int64_t> parse_bytes(std::string_view flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::map<std::string, double> units = {{"", 1},         {"b", 1},         {"k", 1 << 10},
                                               {"kb", 1 << 10}, {"kib", 1 << 10}, {"m", 1 << 20},
                                               {"mb", 1 << 20}, {"mib", 1 << 20}};
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string unit(trim(end));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  constexpr double kLargestCount = 1e12;
  require(error == std::errc() && units.contains(unit) && count > 0 && count < kLargestCount,
          "{} {}: this is not a size. Write it like 65536, 64K or 1.5M", flag, text);
  return static_cast<std::int64_t>(count * units.at(unit));
}

std::optional<double> positive(std::string_view flag, std::optional<double> number) {
  require(!number || (std::isfinite(*number) && *number > 0), "{} must be a positive number", flag);
  return number;
}

SectionRule parse_section_rule(const std::string& text) {
  const size_t equals = text.rfind('=');
  require(equals != std::string::npos && equals > 0,
          "--weights-section {}: write it like 'head.*=.external_flash'", printable(text));
  const std::string section = text.substr(equals + 1);
  constexpr size_t kLongestSection = 64;
  const auto is_allowed = [](char letter) { return letter == '.' || is_word_character(letter); };
  require(section.size() <= kLongestSection && std::ranges::all_of(section, is_allowed) &&
              std::ranges::any_of(section, is_word_character),
          "--weights-section {}: '{}' cannot name a section. Use letters, digits, dots and "
          "underscores, {} at most",
          printable(text), printable(section), kLongestSection);
  return {text.substr(0, equals), section};
}

Pace checked(const Pace& pace) {
  positive("--sample-rate", pace.sample_rate);
  positive("--period-ms", pace.period_ms);
  positive("--max-share", pace.max_share);
  require(!pace.sample_rate || !pace.period_ms,
          "--sample-rate and --period-ms both tell how often the model is called. Leave one out");
  require(!pace.max_share || pace.sample_rate || pace.period_ms,
          "--max-share needs to know how often the model is called. Add --sample-rate or "
          "--period-ms");
  require(pace.max_share.value_or(0) <= 1, "--max-share is a share of 1. Write 25% as 0.25");
  return pace;
}

// "Cortex-M and RISC-V".
std::string families_that_take(Takes option) {
  std::vector<std::string> families;
  for (const TargetRow& row : all_targets()) {
    if (row.takes.contains(option) && std::ranges::count(families, row.family) == 0)
      families.push_back(row.family);
  }
  return join(families, " and ");
}

}  // namespace

std::vector<std::string> io_type_names() { return names_in(kIoTypes); }

std::vector<std::string> goal_names() { return names_in(kGoals); }

std::vector<std::string> precision_names() { return names_in(kPrecisions); }

IoOptions IoSettings::parse() const {
  IoOptions options = {.channels_last = channels_last};
  if (!type.empty()) options.type = chosen("--io", type, kIoTypes);
  return options;
}

FirmwareOptions FirmwareSettings::parse() const {
  FirmwareOptions options = {stepwise, separate_io, separate_state,
                             parse_bytes("--fast-ram", fast_ram)};
  constexpr std::int64_t kWidestWordBytes = 8;
  require(options.fast_ram_bytes.value_or(kWidestWordBytes) >= kWidestWordBytes,
          "--fast-ram {}: give it at least {} bytes. A K after the number means KiB", fast_ram,
          kWidestWordBytes);
  std::ranges::transform(weights_sections, std::back_inserter(options.section_rules),
                         parse_section_rule);
  return options;
}

BuildOptions BuildSettings::parse(const std::vector<std::string>& targets, Job job) const {
  std::set<Takes> taken;
  for (const std::string& name : targets) {
    const TargetRow& row = find_target(name, job);
    taken.insert(row.takes.begin(), row.takes.end());
  }
  cpu::HostOptions on_host = host;
  on_host.precision = chosen("--precision", precision, kPrecisions);
  const bool sets_host = host.threads != 1 || !host.prefer.empty() || host.force || host.tune ||
                         on_host.precision != cpu::Precision::Float32;
  require(
      !sets_host || taken.contains(Takes::HostOptions),
      "--threads, --tune, --precision, --force and --prefer apply to {}. Leave them out, or use "
      "--target {}",
      families_that_take(Takes::HostOptions), kHost);
  require(cache.empty() || taken.contains(Takes::HostOptions),
          "--cache applies to {}. Leave it out, or use --target {}",
          families_that_take(Takes::HostOptions), kHost);
  require(!clock_mhz || taken.contains(Takes::Clock),
          "--clock-mhz applies to {}. Leave it out, or add, say, --target {}",
          families_that_take(Takes::Clock), kExampleCore);
  require(firmware == FirmwareSettings() || taken.contains(Takes::Firmware),
          "--stepwise, --separate-io, --separate-state, --fast-ram and --weights-section apply to "
          "generated C. Leave them out, or use, say, --target {}",
          kExampleCore);
  return {.goal = chosen("--optimize", optimize, kGoals),
          .budget = {parse_bytes("--max-ram", max_ram), parse_bytes("--max-flash", max_flash),
                     positive("--max-ms", max_ms)},
          .io = io.parse(),
          .host = on_host,
          .clock_mhz = positive("--clock-mhz", clock_mhz),
          .firmware = firmware.parse(),
          .pace = checked(pace)};
}

}  // namespace strop::driver
