#include "report/convert.h"

#include <array>
#include <set>

#include "report/common/terminal.h"
#include "report/stream.h"
#include "report/to_json.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::report {

std::string placements_text(const Artifact& artifact, std::string_view npu, bool colour) {
  constexpr size_t kPlacementNameWidth = 40;
  Table table({{"on the CPU"}, {"layer"}, {"because"}});
  size_t on_npu = 0;
  // An unrolled layer has the same operators in each of its steps.
  std::set<std::array<std::string, 3>> shown;
  for (const OperatorPlacement& placement : artifact.placements) {
    if (!placement.why_on_cpu) {
      ++on_npu;
      continue;
    }
    if (!shown.insert({placement.tflite_operator, placement.source, *placement.why_on_cpu}).second)
      continue;
    table.add_row({placement.tflite_operator, shortened(placement.source, kPlacementNameWidth),
                   *placement.why_on_cpu});
  }
  const bool is_whole = on_npu == artifact.placements.size();
  const std::string headline = fmt::format("{} takes {} of {}", npu, on_npu,
                                           counted(std::ssize(artifact.placements), "operator"));
  return "\n" + styled(headline, is_whole ? Style::Good : Style::Warning, colour) + "\n" +
         (is_whole ? "" : table.render(colour));
}

std::string convert_text(const Converted& converted, std::string_view path, bool colour) {
  std::string text = fmt::format("Wrote {}: {}, {}\n", printable(path),
                                 format_bytes(std::ssize(converted.tflite())),
                                 counted(std::ssize(converted.artifact.placements), "operator"));
  Table ports({{}, {}, {}});
  ports.add_row({"signature", converted.signature, ""});
  for (const auto& [name, type] : converted.artifact.inputs)
    ports.add_row({"input", name, to_string(type)});
  for (const auto& [name, type] : converted.artifact.outputs)
    ports.add_row({"output", name, to_string(type)});
  text += ports.render(colour) + stream_text(converted.artifact.stream);
  for (const std::string& note : converted.artifact.notes)
    text += wrapped("  Note: ", printable(note));
  if (!converted.needs_litert.empty()) {
    text += styled("The file needs LiteRT:", Style::Warning, colour) + "\n";
    for (const std::string& reason : converted.needs_litert)
      text += wrapped("  ", printable(reason));
  }
  return converted.npu.empty() ? text
                               : text + placements_text(converted.artifact, converted.npu, colour);
}

std::string convert_json(const Converted& converted, std::string_view model,
                         const std::optional<QuantizationReport>& quantization,
                         const DataReports& data) {
  Json json = {{"format", kReportFormat}, {"model", model}, {"bytes", converted.tflite().size()}};
  if (!converted.npu.empty()) json["npu"] = converted.npu;
  json["signature"] = converted.signature;
  json["inputs"] = json_array(converted.artifact.inputs, port_json);
  json["outputs"] = json_array(converted.artifact.outputs, port_json);
  json["operators"] = Json::array();
  for (const OperatorPlacement& placement : converted.artifact.placements) {
    json["operators"].push_back(placement_json(placement, !converted.npu.empty()));
  }
  add_stream(json, converted.artifact.stream);
  json["notes"] = converted.artifact.notes;
  json["needs_litert"] = converted.needs_litert;
  if (quantization) json["quantization"] = to_json(*quantization);
  add_data(json, data);
  return json_text(json);
}

}  // namespace strop::report
