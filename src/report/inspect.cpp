#include "report/inspect.h"

#include <fmt/core.h>

#include "report/bench.h"
#include "report/common/figures.h"
#include "report/common/terminal.h"
#include "report/stream.h"
#include "report/to_json.h"
#include "support/text.h"

namespace strop::report {
namespace {

std::string heading(std::string_view title, bool colour) {
  return "\n" + styled(title, Style::Bold, colour) + "\n";
}

// A label and its scores have the same names, which are listed once.
std::string class_names_text(const ClassNames& classes) {
  std::map<std::vector<std::string>, std::vector<std::string>> outputs_by_names;
  for (const auto& [output, names] : classes) outputs_by_names[names].push_back(output);
  std::string text;
  for (const auto& [names, outputs] : outputs_by_names) {
    std::vector<std::string> entries;
    entries.reserve(names.size());
    for (const std::string& name : names) {
      entries.push_back(fmt::format("{} '{}'", entries.size(), name));
    }
    text +=
        wrapped("  classes    ",
                printable(fmt::format("of {}: {}", join(outputs, " and "), join(entries, ", "))));
  }
  return text;
}

std::string overview_text(const Inspection& inspection, bool colour) {
  Table ports({{}, {}, {}});
  const auto add_ports = [&](const char* role, const std::vector<NamedType>& list) {
    for (const auto& [name, type] : list) ports.add_row({role, name, to_string(type)});
  };
  if (!inspection.signature.empty()) ports.add_row({"signature", inspection.signature, ""});
  add_ports("input", inspection.inputs);
  add_ports("output", inspection.outputs);
  add_ports("state", inspection.states);

  std::vector<std::string> operators;
  operators.reserve(inspection.operators.size());
  for (const auto& [name, count] : inspection.operators) {
    operators.push_back(fmt::format("{} {}", name, count));
  }
  std::string text = ports.render(colour) + stream_text(inspection.stream) + "\n" +
                     class_names_text(inspection.classes) +
                     wrapped("  operators  ", join(operators, ", "));
  text += fmt::format("  MACs       {}\n", with_commas(inspection.macs));
  text += fmt::format("  weights    {}\n", format_bytes(inspection.weight_bytes));
  if (inspection.schedule) {
    text +=
        fmt::format("  arena      {}, over {}\n", format_bytes(inspection.schedule->arena_bytes),
                    counted(std::ssize(inspection.schedule->steps), "step"));
  }
  return text;
}

std::string explanation_text(const Schedule& schedule, bool colour) {
  std::string text;
  for (const Step& step : schedule.steps) {
    text += fmt::format("  {}\n", styled(printable(step.name), Style::Accent, colour));
    for (const Alternative& alternative : step.alternatives) {
      text += styled(wrapped(alternative.chosen ? "    + " : "    - ",
                             alternative.implementation + ": " + alternative.verdict),
                     alternative.chosen ? Style::Plain : Style::Dim, colour);
    }
    for (const std::string& note : step.notes) text += wrapped("    note: ", note);
  }
  return text;
}

Json unsupported_json(const UnsupportedOperator& entry) {
  return {{"operator", entry.kind}, {"name", entry.source}, {"reason", entry.reason}};
}

}  // namespace

std::string inspect_text(const Inspection& inspection, InspectSections sections, bool colour) {
  std::string text =
      styled(printable(inspection.model + " on " + inspection.target), Style::Bold, colour) + "\n";
  text += overview_text(inspection, colour);
  if (inspection.quantization) text += "\n" + quantization_text(*inspection.quantization, colour);
  if (sections.graph) text += heading("Graph", colour) + inspection.graph;
  if (sections.explain && inspection.schedule) {
    text += heading("Steps", colour) + explanation_text(*inspection.schedule, colour);
  }
  return text;
}

std::string inspect_json(const Inspection& inspection, InspectSections sections,
                         const DataReports& data) {
  Json json = {{"format", kReportFormat},
               {"model", inspection.model},
               {"target", inspection.target},
               {"inputs", json_array(inspection.inputs, port_json)},
               {"outputs", json_array(inspection.outputs, port_json)},
               {"states", json_array(inspection.states, port_json)},
               {"operators", inspection.operators},
               {"macs", inspection.macs},
               {"weight_bytes", inspection.weight_bytes},
               {"unsupported", json_array(inspection.unsupported, unsupported_json)}};
  if (!inspection.signature.empty()) json["signature"] = inspection.signature;
  for (size_t index = 0; index < inspection.outputs.size(); ++index) {
    const auto names = inspection.classes.find(inspection.outputs[index].name);
    if (names != inspection.classes.end()) json["outputs"][index]["classes"] = names->second;
  }
  add_stream(json, inspection.stream);
  if (const auto& schedule = inspection.schedule) {
    json["arena_bytes"] = schedule->arena_bytes;
    json["steps"] = json_array(schedule->steps, [](const Step& step) { return to_json(step); });
  }
  if (inspection.quantization) json["quantization"] = to_json(*inspection.quantization);
  add_data(json, data);
  if (sections.graph) json["graph"] = inspection.graph;
  return json_text(json);
}

}  // namespace strop::report
