#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runs/run.h"

namespace strop::runs {

/// A command's output, split by test.
struct Log {
  /// Each name once. A kernel has its `name`, and a bare `ptx_file` if the log announces one.
  std::vector<Test> tests;
  std::string last_test;
  bool is_complete = true;  ///< False if the test runner's last words are missing.
};

/// `text` has been through `clean_text`.
Log parse_log(std::string_view text, LogFormat format);

LogFormat detect_log_format(std::string_view text);

/// As in the file `command_type`: "GOOGLETEST".
std::string_view name_of(LogFormat format);

/// Takes that, or the short name such as "gtest", in either case.
LogFormat parse_log_format(std::string_view name);

}  // namespace strop::runs
