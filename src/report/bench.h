#pragma once

#include <span>
#include <string>

#include "target/measurement.h"

namespace strop::report {

/// One result in full, or several as a comparison table.
std::string bench_text(std::span<const Measurement> results, bool colour);
std::string bench_json(std::span<const Measurement> results);
std::string bench_html(std::span<const Measurement> results);

/// The worst layers, the outputs and the agreement, for commands that only quantize.
std::string quantization_text(const QuantizationReport& report, bool colour);

}  // namespace strop::report
