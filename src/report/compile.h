#pragma once

#include <string>

#include "results/compiled.h"
#include "results/data_report.h"

namespace strop::report {

/// What was written, and how it stands against each budget.
std::string compile_text(const Compiled& compiled, bool colour);
std::string compile_json(const Compiled& compiled, const DataReports& data = {});

}  // namespace strop::report
