#include <charconv>
#include <map>
#include <utility>

#include "cortex_m/bench/measurement.h"
#include "cortex_m/bench/self_test.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

std::string percent_decoded(std::string_view value) {
  std::string text;
  for (size_t at = 0; at < value.size(); ++at) {
    unsigned char byte = value[at];
    if (byte == '%' && at + 2 < value.size()) {
      std::from_chars(&value[at + 1], &value[at + 1] + 2, byte, 16);
      at += 2;
    }
    text += static_cast<char>(byte);
  }
  return valid_utf8(text);
}

// One line that a self-test printed, from after the marker.
class LogLine {
 public:
  LogLine(std::string_view text, size_t number) : number_(number) {
    const size_t end = text.find(';');
    is_whole_ = end != std::string_view::npos;
    for (const std::string_view field : split(text.substr(0, end), ' ')) {
      const size_t equals = field.find('=');
      if (word_.empty()) word_ = field;
      if (equals != std::string_view::npos)
        values_[field.substr(0, equals)] = field.substr(equals + 1);
    }
  }

  bool is(std::string_view word) const { return is_whole_ && word_ == word; }
  std::string text(std::string_view key) const { return percent_decoded(value(key)); }
  std::int64_t number(std::string_view key) const { return to_number(key, value(key)); }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> items;
    for (const std::string_view item : split(value(key), ','))
      items.push_back(percent_decoded(item));
    if (items.empty()) fail_on(key);
    return items;
  }

  Shape numbers(std::string_view key) const {
    Shape items;
    if (value(key).empty()) return items;
    for (const std::string_view item : split(value(key), ','))
      items.push_back(to_number(key, item));
    return items;
  }

 private:
  [[noreturn]] void fail_on(std::string_view key) const {
    fail("line {}: '{}' is missing or garbled. Check the serial settings, and capture it again",
         number_, key);
  }

  std::string_view value(std::string_view key) const {
    const auto found = values_.find(key);
    if (found == values_.end()) fail_on(key);
    return found->second;
  }

  std::int64_t to_number(std::string_view key, std::string_view digits) const {
    constexpr std::int64_t kLargest = std::int64_t{1} << 44;
    std::int64_t result = -1;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, result).ptr != end || result < 0 || result > kLargest)
      fail_on(key);
    return result;
  }

  size_t number_;
  bool is_whole_ = false;
  std::string_view word_;
  std::map<std::string_view, std::string_view> values_;
};

// From its `begin` to its `end`. Whatever else the board printed is passed over.
std::vector<LogLine> last_whole_run(std::string_view log) {
  std::vector<LogLine> whole;
  std::vector<LogLine> current;
  size_t number = 0;
  for (const std::string_view text : split(log, '\n')) {
    ++number;
    const size_t marker = text.rfind(kLogMarker);
    if (marker == std::string_view::npos) continue;
    const LogLine line(text.substr(marker + kLogMarker.size()), number);
    if (line.is("begin")) current = {line};
    if (!current.empty() && (line.is("step") || line.is("end"))) current.push_back(line);
    if (!current.empty() && line.is("end")) whole = std::exchange(current, {});
  }
  require(!whole.empty() || current.empty(),
          "it stops before the self-test's end. Capture it again; if it stops there again, the "
          "firmware faulted");
  require(!whole.empty(),
          "it holds no self-test. Use `strop compile --with-benchmark`, call NAME_benchmark on the "
          "board, "
          "and save what that prints");
  return whole;
}

Step logged_step(const LogLine& line) {
  const std::string name = line.text("name");
  const std::vector<std::string> kinds = line.texts("kinds");
  return {.name = name,
          .implementation = name.substr(0, name.find(':')),
          .nodes = kinds,
          .kinds = kinds,
          .sources = {line.text("source")},
          .outputs = {line.numbers("output")},
          .macs = line.number("macs"),
          .ram_bytes = line.number("ram"),
          .estimated_cycles = line.number("cycles"),
          .flash_bytes = line.number("flash")};
}

Verification logged_verification(std::int64_t mismatches) {
  if (mismatches == 0)
    return {.passed = true,
            .summary = "the board gave the reference's results on the stored input"};
  return {.summary = fmt::format("on the board, {} differed from the reference",
                                 counted(mismatches, "element"))};
}

}  // namespace

Measurement read_self_test_log(std::string_view log, std::optional<double> clock_mhz) {
  const std::vector<LogLine> lines = last_whole_run(log);
  const LogLine& begin = lines.front();
  const LogLine& end = lines.back();
  require(begin.number("format") == kLogFormat,
          "its format is {}, from a newer strop. Upgrade this one", begin.number("format"));
  const auto steps = std::span(lines).subspan(1, lines.size() - 2);
  require(std::ssize(steps) == begin.number("steps"),
          "it holds {} of {} steps, so lines were lost. Capture it again", steps.size(),
          begin.number("steps"));
  require(end.number("cycles") > 0,
          "the board's cycle counter stood still. Define NAME_CYCLES() as one that runs, and build "
          "again");

  const Core& core = find_core(begin.text("target"));
  const McuCost cost = {.cycle_method = "counted on a board",
                        .estimated_cycles = end.number("cycles"),
                        .clock_mhz = clock_mhz.value_or(core.usual_clock_mhz),
                        .peak_macs_per_cycle = core.peak_macs_per_cycle,
                        .ram_bytes = begin.number("ram"),
                        .flash_bytes = begin.number("flash"),
                        .is_from_board = true};
  Measurement measurement = {
      .model = begin.text("model"),
      .target = std::string(core.name),
      .macs = begin.number("macs"),
      .schedule = {.arena_bytes = begin.number("arena"), .weight_bytes = begin.number("weights")},
      .cost = cost,
      .verification = logged_verification(end.number("mismatches"))};
  for (const LogLine& line : steps) measurement.schedule.steps.push_back(logged_step(line));
  measurement.trace = trace_of_cycles(measurement.schedule.steps, cost);
  return measurement;
}

}  // namespace strop::cortex_m
