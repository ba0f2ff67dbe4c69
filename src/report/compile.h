#pragma once

#include <optional>
#include <string>

#include "results/compiled.h"
#include "results/data_report.h"
#include "results/quantization.h"

namespace strop::report {

/// What was written, and how it stands against each budget.
std::string compile_text(const Compiled& compiled, bool colour);
std::string compile_json(const Compiled& compiled,
                         const std::optional<QuantizationReport>& quantization,
                         const DataReports& data);

}  // namespace strop::report
