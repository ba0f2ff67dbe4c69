#include "runs/test_log.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "runs/lines.h"
#include "runs/log_builder.h"
#include "support/error.h"

namespace strop::runs {
namespace {

struct LogReader {
  LogFormat format;
  std::string_view name;
  std::string_view short_name;
  bool (*recognizes)(std::string_view line);
  Log (*parse)(std::span<const std::string_view> lines);
};

bool recognizes_nothing(std::string_view /*line*/) { return false; }

Log parse_ungrouped_log(std::span<const std::string_view> lines) {
  LogBuilder builder;
  for (const std::string_view line : lines) builder.read_output(line);
  return builder.finish(/*is_complete=*/true);
}

constexpr auto kLogReaders = std::to_array<LogReader>({
    {LogFormat::GoogleTest, "GOOGLETEST", "GTEST", is_gtest_heading, parse_gtest_log},
    {LogFormat::GoogleBenchmark, "GOOGLEBENCH", "GBENCH", is_gbench_heading, parse_gbench_log},
    {LogFormat::Pytest, "PYTEST", "PYTEST", is_pytest_heading, parse_pytest_log},
    {LogFormat::Unknown, "UNKNOWN", "UNKNOWN", recognizes_nothing, parse_ungrouped_log},
});

const LogReader& reader_of(LogFormat format) {
  return *std::ranges::find(kLogReaders, format, &LogReader::format);
}

}  // namespace

Log parse_log(std::string_view text, LogFormat format) {
  return reader_of(format).parse(lines_of(text));
}

LogFormat detect_log_format(std::string_view text) {
  for (const std::string_view line : lines_of(text)) {
    for (const LogReader& reader : kLogReaders) {
      if (reader.recognizes(line)) return reader.format;
    }
  }
  return LogFormat::Unknown;
}

std::string_view name_of(LogFormat format) { return reader_of(format).name; }

LogFormat parse_log_format(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const LogReader& reader : kLogReaders) {
    if (upper == reader.name || upper == reader.short_name) return reader.format;
  }
  fail("'{}' is no type of command. Use GOOGLETEST, GOOGLEBENCH, PYTEST or UNKNOWN", name);
}

}  // namespace strop::runs
