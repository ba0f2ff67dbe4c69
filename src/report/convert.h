#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "results/conversion.h"
#include "results/data_report.h"

namespace strop::report {

/// What was written to `path`, its inputs and outputs, and each operator that stays on the CPU.
std::string convert_text(const Converted& converted, std::string_view path, bool colour);

std::string convert_json(const Converted& converted, std::string_view model,
                         const std::optional<QuantizationReport>& quantization,
                         const DataReports& data = {});

/// How many operators `npu` takes, and why it leaves each of the others to the CPU.
std::string placements_text(const Artifact& artifact, std::string_view npu, bool colour);

}  // namespace strop::report
