#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runs/test_log.h"

namespace strop::runs {

/// What the parsers of all test runners share: it gathers the kernels that nvFuser announces, and
/// gives them to a test when the parser says whose they are.
class LogBuilder {
 public:
  /// Reads a line that the code under test may have printed.
  void read_output(std::string_view line);

  /// For runners that name a test before it runs. One that is still open ends as unfinished.
  void open_test(std::string_view name);
  void close_test(Outcome outcome);

  /// Empty between tests.
  const std::string& open_name() const { return open_name_; }

  /// Gives the kernels read since the last test to `name`. A name that comes again is a repetition
  /// of that test, which keeps its worst outcome. The reference lasts until the next call.
  Test& add_test(std::string_view name, Outcome outcome);

  bool has_unclaimed_kernels() const { return !unclaimed_.empty(); }

  Log finish(bool is_complete);

 private:
  struct Entry {
    size_t index = 0;
    int repetitions = 0;
  };

  Log log_;
  std::unordered_map<std::string, Entry> entries_;
  std::vector<Kernel> unclaimed_;
  std::string open_name_;
};

bool is_gtest_heading(std::string_view line);
Log parse_gtest_log(std::span<const std::string_view> lines);

bool is_gbench_heading(std::string_view line);
Log parse_gbench_log(std::span<const std::string_view> lines);

bool is_pytest_heading(std::string_view line);
Log parse_pytest_log(std::span<const std::string_view> lines);

}  // namespace strop::runs
