#include "report/compile.h"

#include <fmt/core.h>

#include "report/bench.h"
#include "report/common/terminal.h"
#include "report/to_json.h"
#include "support/text.h"

namespace strop::report {

std::string compile_text(const Compiled& compiled, bool colour) {
  std::vector<std::string> paths;
  paths.reserve(compiled.files.size());
  for (const OutputFile& file : compiled.files) paths.push_back(printable(file.path.string()));
  std::string text = fmt::format("Wrote {}: arena {} B, weights {} B, {}\n", join(paths, ", "),
                                 with_commas(compiled.schedule.arena_bytes),
                                 with_commas(compiled.schedule.weight_bytes),
                                 counted(std::ssize(compiled.schedule.steps), "step"));
  for (const BudgetCheck& budget : compiled.budgets) {
    text += styled(wrapped("  By estimate, ", budget_text(budget)),
                   budget.is_met() ? Style::Good : Style::Bad, colour);
  }
  return text;
}

std::string compile_json(const Compiled& compiled) {
  const auto path_of = [](const OutputFile& file) { return file.path.string(); };
  return json_text({{"format", kReportFormat},
                    {"files", json_array(compiled.files, path_of)},
                    {"arena_bytes", compiled.schedule.arena_bytes},
                    {"weight_bytes", compiled.schedule.weight_bytes},
                    {"budgets", json_array(compiled.budgets, budget_json)}});
}

}  // namespace strop::report
