#pragma once

#include <string>

#include "results/data_report.h"

namespace strop::report {

/// What was done to each file or folder, and a blank line. Empty if there are no `reports`.
std::string data_text(const DataReports& reports);

}  // namespace strop::report
