#include "cli/flags.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "formats/npy/npy.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cli {
namespace {

const std::map<std::string, Goal> kGoals = {{"balanced", Goal::Balanced},
                                            {"speed", Goal::Speed},
                                            {"ram", Goal::Ram},
                                            {"flash", Goal::Flash}};

// Splits NAME=VALUE at `equals`, and refuses a name that `seen` already has.
template <typename Map>
std::pair<std::string, std::string> assignment(const std::string& text, size_t equals,
                                               const Map& seen, std::string_view flag,
                                               std::string_view example) {
  require(equals != std::string::npos && equals > 0, "{} {}: write it like {}", flag, text,
          example);
  const std::string name = text.substr(0, equals);
  require(!seen.contains(name), "{} names '{}' twice. Leave one out", flag, name);
  return {name, text.substr(equals + 1)};
}

Shape parse_shape(const std::string& name, std::string_view sizes) {
  Shape shape;
  if (sizes.empty()) return shape;
  for (const std::string_view part : split(sizes, ',')) {
    const std::string_view digits = trim(part);
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
    require(error == std::errc() && end == digits.data() + digits.size() && size > 0,
            "--shape {}={}: '{}' is not a positive size. Write it like {}=1,3,224,224", name, sizes,
            part, name);
    shape.push_back(size);
  }
  return shape;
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

}  // namespace

void ModelFlags::add_to(Options& options) {
  options.push_back(
      {"--calibrate", &calibrate, "X.npy",
       "Quantize to int8 with these samples, stacked on a new first axis; once per input"});
  options.push_back({"--shape", &shapes, "NAME=1,3,224,224", "Pin the shape of a dynamic input"});
  options.push_back({"--const", &constants, "NAME=X.npy", "Make an input a constant"});
}

std::vector<std::string> ModelFlags::files(std::vector<std::string> others) const {
  others.insert(others.end(), calibrate.begin(), calibrate.end());
  for (const std::string& text : constants) others.push_back(text.substr(text.find('=') + 1));
  return others;
}

driver::ModelOptions ModelFlags::parse() const {
  driver::ModelOptions options = {.calibration = driver::read_arrays(calibrate)};
  for (const std::string& text : shapes) {
    const auto [name, sizes] =
        assignment(text, text.rfind('='), options.shapes, "--shape", "input=1,3,224,224");
    options.shapes.emplace(name, parse_shape(name, sizes));
  }
  for (const std::string& text : constants) {
    const auto [name, path] =
        assignment(text, text.find('='), options.constants, "--const", "axes=axes.npy");
    options.constants.emplace(name, formats::read_npy(path));
  }
  return options;
}

void IoFlags::add_to(Options& options) {
  options.push_back(
      {"--io", &type, "TYPE", "The inputs and outputs of a quantized model", {"int8", "float"}});
  options.push_back({"--channels-last", &channels_last, "",
                     "Take and give channels last, without the layout change at both ends"});
}

driver::IoOptions IoFlags::parse() const {
  driver::IoOptions options = {.channels_last = channels_last};
  if (!type.empty())
    options.type = type == "float" ? driver::IoType::Float : driver::IoType::Quantized;
  return options;
}

void BuildFlags::add_to(Options& options) {
  Option option = {"--optimize", &optimize, "GOAL", "What to favour (default balanced)"};
  for (const auto& [name, goal] : kGoals) option.choices.push_back(name);
  options.push_back(std::move(option));
}

void BuildFlags::add_host_options_to(Options& options) {
  options.push_back({"--threads", &host.threads, "N", "Threads on the host (default 1)"});
  options.push_back({"--prefer", &host.prefer, "PROVIDER[/IMPLEMENTATION]",
                     "Use this on the host where it can be; repeat to rank several"});
  options.push_back(
      {"--force", &host.force, "", "Fail where nothing that --prefer names can be used"});
  options.push_back({"--tune", &host.tune, "",
                     "Choose the host's kernels by timing them, and keep the times for next time"});
}

void BuildFlags::add_memory_budgets_to(Options& options) {
  options.push_back(
      {"--max-ram", &max_ram, "SIZE",
       "Find the fastest plan within this RAM (65536, 64K); exit 1 if there is none"});
  options.push_back({"--max-flash", &max_flash, "SIZE", "The same for flash"});
}

void BuildFlags::add_timing_options_to(Options& options) {
  options.push_back({"--max-ms", &max_ms, "MS", "Exit 1 if an inference takes longer"});
  options.push_back(
      {"--clock-mhz", &clock_mhz, "MHZ", "The Cortex-M clock, for the estimated time"});
}

driver::BuildOptions BuildFlags::parse(const std::vector<std::string>& targets) const {
  constexpr int kMostThreads = 256;
  const auto host_count = std::ranges::count(targets, driver::kHost);
  require(host.threads >= 1 && host.threads <= kMostThreads, "--threads must be from 1 to {}",
          kMostThreads);
  require(!host.force || !host.prefer.empty(), "--force needs --prefer to say what to force");
  require(host_count > 0 || (host.threads == 1 && host.prefer.empty() && !host.tune),
          "--threads, --tune and --prefer apply to the host. Leave them out, or use --target host");
  require(!clock_mhz ||
              host_count + std::ranges::count(targets, driver::kEthosU55) < std::ssize(targets),
          "--clock-mhz applies to Cortex-M. Leave it out, or add, say, --target cortex-m4");
  return {.goal = kGoals.at(optimize),
          .budget = {parse_bytes("--max-ram", max_ram), parse_bytes("--max-flash", max_flash),
                     positive("--max-ms", max_ms)},
          .io = io.parse(),
          .host = host,
          .clock_mhz = positive("--clock-mhz", clock_mhz)};
}

Option model_argument(std::string& path) {
  return {.names = "model",
          .destination = &path,
          .value_name = "MODEL",
          .help = "A .tflite, .pt2 or .onnx file",
          .required = true};
}

}  // namespace strop::cli
