#include "report/data.h"

#include <fmt/core.h>

#include "report/common/terminal.h"
#include "report/to_json.h"
#include "support/text.h"

namespace strop::report {

std::string data_text(const DataReports& reports) {
  std::string text;
  for (const DataReport& one : reports) {
    text += fmt::format("{} {}", one.flag, printable(one.path));
    if (!one.port.empty()) {
      text += fmt::format(": {}{} for {}", one.files > 1 ? counted(one.files, "file") + ", " : "",
                          counted(one.calls, "call"), printable(one.port));
    }
    text += one.steps.empty() ? "\n" : "\n" + wrapped("  ", printable(join(one.steps, "; ")));
  }
  return text.empty() ? text : text + "\n";
}

void add_data(Json& report, const DataReports& reports) {
  if (reports.empty()) return;
  report["data"] = json_array(reports, [](const DataReport& one) {
    return Json{{"flag", one.flag},
                {"path", one.path},
                {"port", one.port.empty() ? Json() : Json(one.port)},
                {"files", one.files},
                {"calls", one.calls},
                {"sample_rate", nullable(one.sample_rate)},
                {"steps", one.steps}};
  });
}

}  // namespace strop::report
