#pragma once

// The reports of `bench`, and the parts of them that other commands' reports share.

#include <span>
#include <string>

#include "results/data_report.h"
#include "results/measurement.h"

namespace strop::report {

/// One result in full, or several as a comparison table.
std::string bench_text(std::span<const Measurement> results, bool colour);
std::string bench_json(std::span<const Measurement> results, const DataReports& data = {});
std::string bench_html(std::span<const Measurement> results);

/// The worst layers, the outputs and the agreement, for commands that only quantize.
std::string quantization_text(const QuantizationReport& report, bool colour);
std::string quantization_json(const QuantizationReport& report, const DataReports& data);

/// "--max-ram is exceeded: 21.0 KiB of 16.0 KiB. ...", or that it is met.
std::string budget_text(const BudgetCheck& budget);

}  // namespace strop::report
