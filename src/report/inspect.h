#pragma once

#include <string>

#include "results/data_report.h"
#include "results/inspection.h"

namespace strop::report {

struct InspectSections {
  bool graph = false;
  bool explain = false;
};

std::string inspect_text(const Inspection& inspection, InspectSections sections, bool colour);
std::string inspect_json(const Inspection& inspection, InspectSections sections,
                         const DataReports& data = {});

}  // namespace strop::report
