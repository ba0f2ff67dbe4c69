#include "report/compile.h"

#include <fmt/core.h>

#include <set>

#include "report/bench.h"
#include "report/common/terminal.h"
#include "report/convert.h"
#include "report/memories.h"
#include "report/stream.h"
#include "report/to_json.h"
#include "support/text.h"

namespace strop::report {

namespace {

std::string files_line(const Compiled& compiled) {
  std::vector<std::string> paths;
  paths.reserve(compiled.artifact.files.size());
  for (const OutputFile& file : compiled.artifact.files)
    paths.push_back(printable(file.path.string()));
  return fmt::format("Wrote {}: {}, {}, {}\n", join(paths, ", "), memories_text(compiled.schedule),
                     weights_text(compiled.schedule),
                     counted(std::ssize(compiled.schedule.steps), "step"));
}

std::string memory_text(const MemoryUse& used) {
  return fmt::format("{} B of RAM and {} B of flash", with_commas(used.ram_bytes),
                     with_commas(used.flash_bytes));
}

std::string judged_budgets_text(const Compiled& compiled, bool colour) {
  std::string text;
  for (const BudgetCheck& budget : compiled.budgets) {
    text +=
        styled(wrapped(compiled.artifact.measured ? "  " : "  By estimate, ", budget_text(budget)),
               budget.is_met() ? Style::Good : Style::Bad, colour);
  }
  return text;
}

std::string npu_file_text(const Compiled& compiled, bool colour) {
  const Artifact& artifact = compiled.artifact;
  std::string text = fmt::format(
      "Wrote {}, by {}\n", printable(artifact.files.front().path.string()), artifact.compiler);
  text += fmt::format("  Nothing was run, since {}\n", compiled.why_not_run);
  text +=
      fmt::format("  By estimate, it takes {}, without the runtime\n", memory_text(artifact.bound));
  for (const std::string& note : artifact.notes) text += wrapped("  Note: ", printable(note));
  return text + judged_budgets_text(compiled, colour) +
         placements_text(artifact, "The NPU", colour);
}

std::string code_table(const CompiledPackage& package, bool colour) {
  using enum Table::Align;
  Table table({{"code for"},
               {"planned for"},
               {"arena", Right},
               {"RAM", Right},
               {"flash", Right},
               {""},
               {""}});
  for (const auto& [target, serves, compiled] : package.code) {
    const MemoryUse used = compiled.memory_use();
    const char* about = compiled.artifact.measured ? "" : "~";
    const char* verdict =
        compiled.artifact.measured ? "verified under QEMU" : "verified on this machine";
    const bool fits = std::ranges::all_of(compiled.budgets, &BudgetCheck::is_met);
    table.add_row(
        {serves,
         target,
         with_commas(compiled.schedule.arena_bytes),
         about + with_commas(used.ram_bytes),
         about + with_commas(used.flash_bytes),
         compiled.verification ? Table::Cell(verdict, Style::Good) : Table::Cell("not run"),
         {fits ? "" : "over budget", Style::Bad}});
  }
  return table.render(colour);
}

std::string paths_line(std::string_view lead, std::span<const std::filesystem::path> paths) {
  std::vector<std::string> names;
  for (const std::filesystem::path& path : paths) names.push_back(printable(path.string()));
  return names.empty() ? "" : wrapped(lead, join(names, ", "));
}

std::string package_text(const Compiled& whole, const CompiledPackage& package, bool colour) {
  std::string text =
      fmt::format("Wrote {} into {}\n", package.kind, printable(package.folder.string()));
  text += stream_text(whole.artifact.stream) + code_table(package, colour);
  text +=
      "  Sizes are in bytes, without the self-test. ~ marks a bound that no build has measured\n";
  std::set<std::string> reasons;
  for (const PackagedCode& code : package.code) {
    const Compiled& part = code.compiled;
    if (part.verification || !reasons.insert(part.why_not_run).second) continue;
    text += fmt::format("  Not run, since {}\n", part.why_not_run);
    if (!part.how_to_get_tools.empty())
      text += fmt::format("  To have it verified: {}\n", part.how_to_get_tools);
  }
  return text + judged_budgets_text(whole, colour) +
         paths_line("  Removed from the previous package: ", package.removed) +
         paths_line("  Kept as you edited them: ", package.kept) +
         wrapped("  ", package.how_to_use);
}

Json packaged_code_json(const PackagedCode& code) {
  const Compiled& compiled = code.compiled;
  Json json = {{"target", code.target},
               {"serves", code.serves},
               {"arena_bytes", compiled.schedule.arena_bytes},
               {"ram_bytes", compiled.memory_use().ram_bytes},
               {"flash_bytes", compiled.memory_use().flash_bytes},
               {"budgets", json_array(compiled.budgets, budget_json)}};
  add_verification(json, compiled.verification);
  if (!compiled.verification) json["why_not_run"] = compiled.why_not_run;
  return json;
}

Json package_json(const CompiledPackage& package) {
  const auto text_of = [](const std::filesystem::path& path) { return path.string(); };
  return {{"sdk", package.sdk},
          {"code", json_array(package.code, packaged_code_json)},
          {"removed", json_array(package.removed, text_of)},
          {"kept", json_array(package.kept, text_of)}};
}

}  // namespace

std::string compile_text(const Compiled& compiled, bool colour) {
  if (compiled.artifact.is_model_file()) return npu_file_text(compiled, colour);
  if (compiled.package) return package_text(compiled, *compiled.package, colour);
  const std::optional<Verification>& verification = compiled.verification;
  if (verification && !verification->passed) {
    return styled(wrapped("Not verified, so nothing was written: ", verification->summary),
                  Style::Bad, colour);
  }
  std::string text = files_line(compiled) + stream_text(compiled.artifact.stream);
  if (verification && !compiled.artifact.measured) {
    text +=
        styled(wrapped("  Verified on this machine: ", verification->summary), Style::Good, colour);
    text += fmt::format("  By estimate, it takes {} on a 32-bit chip\n",
                        memory_text(compiled.artifact.bound));
  } else if (verification) {
    text += styled(wrapped("  Verified under QEMU: ", verification->summary), Style::Good, colour);
    text += fmt::format("  Built by {}, it takes {}\n", compiled.artifact.compiler,
                        memory_text(compiled.memory_use()));
  } else {
    text += fmt::format("  Nothing was run, since {}\n", compiled.why_not_run);
    if (!compiled.how_to_get_tools.empty())
      text += fmt::format("  To have it verified: {}\n", compiled.how_to_get_tools);
    text +=
        fmt::format("  By estimate, it takes at most {}\n", memory_text(compiled.artifact.bound));
  }
  return text + judged_budgets_text(compiled, colour);
}

std::string compile_json(const Compiled& compiled,
                         const std::optional<QuantizationReport>& quantization,
                         const DataReports& data) {
  const auto path_of = [](const OutputFile& file) { return file.path.string(); };
  const MemoryUse used = compiled.memory_use();
  Json json = {{"format", kReportFormat},
               {"files", json_array(compiled.artifact.files, path_of)},
               {"arena_bytes", compiled.schedule.arena_bytes},
               {"weight_bytes", compiled.schedule.weight_bytes},
               {"ram_bytes", used.ram_bytes},
               {"flash_bytes", used.flash_bytes},
               {"estimated_ram_bytes", compiled.artifact.bound.ram_bytes},
               {"estimated_flash_bytes", compiled.artifact.bound.flash_bytes},
               {"budgets", json_array(compiled.budgets, budget_json)}};
  add_memories(json, compiled.schedule);
  if (quantization) json["quantization"] = to_json(*quantization);
  add_data(json, data);
  add_stream(json, compiled.artifact.stream);
  add_verification(json, compiled.verification);
  if (!compiled.artifact.compiler.empty()) json["compiler"] = compiled.artifact.compiler;
  if (!compiled.verification) json["why_not_run"] = compiled.why_not_run;
  if (compiled.package) json["package"] = package_json(*compiled.package);
  if (compiled.artifact.is_model_file()) {
    json.erase("arena_bytes");
    json.erase("weight_bytes");
    json["inputs"] = json_array(compiled.artifact.inputs, port_json);
    json["outputs"] = json_array(compiled.artifact.outputs, port_json);
    json["operators"] =
        json_array(compiled.artifact.placements, [](const OperatorPlacement& placement) {
          return placement_json(placement, /*has_npu=*/true);
        });
    json["notes"] = compiled.artifact.notes;
  }
  return json_text(json);
}

}  // namespace strop::report
