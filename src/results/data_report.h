#pragma once

// What was done to a user's data on its way into a model.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace strop {

struct DataReport {
  std::string flag;  ///< "--input".
  std::string path;
  std::string port;  ///< The input or output that the data is for.
  std::int64_t files = 1;
  std::int64_t calls = 0;
  std::vector<std::string> steps;  ///< "resized to 96 x 96", in the order in which they were done.
  std::optional<int> sample_rate;
  std::vector<std::string> columns;    ///< The names of those that were taken from a table.
  std::set<std::string> options_used;  ///< The flags that had a say: "--hop".
};

using DataReports = std::vector<DataReport>;

}  // namespace strop
