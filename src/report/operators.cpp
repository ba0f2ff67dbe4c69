#include "report/operators.h"

#include <fmt/core.h>

#include "report/common/terminal.h"
#include "report/to_json.h"
#include "support/text.h"

namespace strop::report {
namespace {

constexpr std::string_view kTargetsIntroduction =
    "Whatever its format, a model is read into the operators below, so what is read works on each "
    "target that has the operators it becomes; `strop inspect MODEL --target T` answers for one "
    "model. `convert` is TFLite output, and an NPU's column is what runs on that NPU. Under "
    "`--calibrate`, an operator without int8 stays in float32 between int8 layers.";

std::string markdown_row(const std::string& first, const std::vector<std::string>& cells) {
  std::string row = fmt::format("| {:<19} |", first);
  for (const std::string& cell : cells) row += fmt::format(" {:<13} |", cell);
  return row + "\n";
}

}  // namespace

std::string operators_text(const OperatorSupport& support) {
  std::string text = "# Operators\n\nThis is the output of `strop ops`.\n";
  for (const auto& [format, names] : support.formats) {
    text += fmt::format("\n## Read from {} ({})\n\n{}", format, names.size(),
                        wrapped("", join(names, ", ")));
  }
  text += "\n## On each target\n\n" + wrapped("", kTargetsIntroduction) + "\n";
  text += markdown_row("operator", support.targets);
  text += markdown_row("---", std::vector<std::string>(support.targets.size(), "---"));
  for (const auto& [name, dtypes_by_target] : support.operators) {
    std::vector<std::string> cells;
    cells.reserve(dtypes_by_target.size());
    for (const auto& dtypes : dtypes_by_target)
      cells.push_back(dtypes.empty() ? "no" : join(dtypes, ", "));
    text += markdown_row(name, cells);
  }
  return text;
}

std::string operators_json(const OperatorSupport& support) {
  Json operators;
  for (const auto& [name, dtypes_by_target] : support.operators) {
    for (size_t i = 0; i < support.targets.size(); ++i) {
      operators[name][support.targets[i]] = dtypes_by_target[i];
    }
  }
  return json_text(
      {{"format", kReportFormat}, {"formats", support.formats}, {"operators", operators}});
}

}  // namespace strop::report
