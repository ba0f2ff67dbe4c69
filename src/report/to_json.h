#pragma once

// The pieces that the JSON reports are made of. Their keys are a promise to scripts.

#include "report/common/json.h"
#include "results/artifact.h"
#include "results/data_report.h"
#include "results/inspection.h"
#include "results/measurement.h"

namespace strop::report {

/// The `format` of the JSON reports but diff's. Adding keys leaves it as it is.
constexpr int kReportFormat = 1;

/// The keys `verified`, which is null where nothing ran, and `verification`.
void add_verification(Json& report, const std::optional<Verification>& verification);

/// The key `data`, unless nothing was done to any.
void add_data(Json& report, const DataReports& reports);

Json budget_json(const BudgetCheck& budget);
Json placement_json(const OperatorPlacement& placement, bool has_npu);
Json port_json(const NamedType& port);
Json to_json(const Step& step);
Json to_json(const QuantizationReport& report);
Json to_json(const Measurement& result);

}  // namespace strop::report
