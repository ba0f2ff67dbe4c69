#include "npu/vela.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "formats/tflite/reader.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/output.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"
#include "tflite_generated.h"

namespace strop::npu {
namespace {

constexpr const char* kMemoryMode = "Shared_Sram";
constexpr double kVelaTimeoutSeconds = 600;
constexpr const char* kUpgradeVela = "Install Vela 5: pip install -U ethos-u-vela";

/// One of Vela's tables. Vela escapes nothing, so the column "name", which has the user's text, may
/// hold commas and line breaks.
class Csv {
 public:
  explicit Csv(std::string_view text) {
    for (const std::string_view line : split(trim(text), '\n')) {
      const std::vector<std::string_view> cells = split(trim(line), ',');
      if (headings_.empty()) {
        for (const std::string_view cell : cells) headings_.push_back(unquoted(cell));
      } else if (!rows_.empty() && rows_.back().size() < headings_.size()) {
        if (!cells.empty()) rows_.back().insert(rows_.back().end(), cells.begin() + 1, cells.end());
      } else {
        rows_.push_back(cells);
      }
    }
  }

  size_t row_count() const { return rows_.size(); }

  double number(size_t row, std::string_view heading) const {
    const std::string_view cell = unquoted(text(row, heading));
    double value = 0;
    const std::errc error = std::from_chars(cell.data(), cell.data() + cell.size(), value).ec;
    require(error == std::errc() && std::isfinite(value), "Vela gives '{}' for {}", cell, heading);
    return value;
  }

 private:
  static std::string_view unquoted(std::string_view cell) {
    return cell.size() > 1 && cell.starts_with('"') ? cell.substr(1, cell.size() - 2) : cell;
  }

  std::string_view text(size_t row, std::string_view heading) const {
    const auto column = std::ranges::find(headings_, heading);
    require(column != headings_.end() && row < row_count() && rows_[row].size() >= headings_.size(),
            "Vela's report has no '{}'. {}", heading, kUpgradeVela);
    const bool follows_name = std::find(headings_.begin(), column, "name") != column;
    return follows_name ? rows_[row].end()[column - headings_.end()]
                        : rows_[row][column - headings_.begin()];
  }

  std::vector<std::string_view> headings_;
  std::vector<std::vector<std::string_view>> rows_;
};

// The debug database is XML, with a CSV text in each table.
Csv table_in(std::string_view database, std::string_view name) {
  const std::string opening = fmt::format("<table name=\"{}\">\n<![CDATA[\n", name);
  const size_t start = database.find(opening);
  require(start != std::string_view::npos, "Vela's database has no table '{}'. {}", name,
          kUpgradeVela);
  database.remove_prefix(start + opening.size());
  return Csv(database.substr(0, database.find("\n]]>\n</table>")));
}

// The names in Vela's table of layers are those of tensors, which move to other operators as it
// merges and splits them. Its database has the operator of the file that each layer came from.
std::vector<VelaLayer> layers_in(std::string_view database) {
  const Csv sources = table_in(database, "source");
  std::map<double, double> operator_by_source;
  for (size_t row = 0; row < sources.row_count(); ++row) {
    operator_by_source[sources.number(row, "id")] = sources.number(row, "ext_key");
  }
  const Csv passes = table_in(database, "perf");
  std::vector<VelaLayer> layers;
  for (size_t row = 0; row < passes.row_count(); ++row) {
    const std::int64_t cycles = std::llround(passes.number(row, "op_cycles"));
    const auto source = operator_by_source.find(passes.number(row, "source_id"));
    if (cycles == 0 || source == operator_by_source.end() || source->second < 0) continue;
    layers.push_back({static_cast<size_t>(source->second), cycles,
                      std::llround(passes.number(row, "staging_usage"))});
  }
  return layers;
}

std::string vela_output(std::vector<std::string> arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), "vela");
  // Vela writes the names of layers, which the code page of Windows may be unable to spell.
  const CommandResult result = run_command({.arguments = std::move(arguments),
                                            .directory = folder,
                                            .environment = {{"PYTHONUTF8", "1"}},
                                            .timeout_seconds = kVelaTimeoutSeconds});
  require(!result.timed_out, "Vela did not finish within {} s", kVelaTimeoutSeconds);
  if (result.succeeded()) return std::string(trim(result.output));
  const std::string_view said = trim(result.errors.empty() ? result.output : result.errors);
  fail(
      "Vela failed with status {}: {}. `strop convert --npu` writes the file that it was given, "
      "and "
      "lists the operators that may be the cause",
      result.exit_code, said.substr(said.rfind('\n') + 1));
}

// Nothing else in the file is touched, so Vela plans that subgraph as before.
std::string with_main_subgraph_only(std::string_view tflite) {
  std::string file(tflite);
  const auto* subgraphs = formats::tflite::fb::GetModel(file.data())->subgraphs();
  const std::ptrdiff_t length_offset = reinterpret_cast<const char*>(subgraphs) - file.data();
  flatbuffers::WriteScalar<flatbuffers::uoffset_t>(file.data() + length_offset, 1);
  return file;
}

NpuCost cost_in(const Csv& summary) {
  const auto bytes = [&](std::string_view kibibytes) {
    return std::llround(summary.number(0, kibibytes) * 1024);
  };
  return {.estimated_cycles = std::llround(summary.number(0, "cycles_total")),
          .clock_mhz = summary.number(0, "core_clock") / 1e6,
          .ram_bytes = bytes("sram_memory_used"),
          .flash_bytes = bytes("off_chip_flash_memory_used")};
}

}  // namespace

VelaReport run_vela(const Ethos& ethos, std::string_view tflite, std::vector<std::string> flags) {
  require(find_program("vela").has_value(),
          "--target {} needs Arm's compiler `vela` in PATH. Install it with "
          "`pip install ethos-u-vela`",
          ethos.name);
  const TemporaryDirectory temporary;
  const std::filesystem::path& folder = temporary.path();
  write_file(folder / "model.tflite", tflite);
  std::vector<std::string> arguments = {"model.tflite",
                                        "--accelerator-config",
                                        ethos.accelerator,
                                        "--config",
                                        "Arm/vela.ini",
                                        "--system-config",
                                        std::string(ethos.system),
                                        "--memory-mode",
                                        kMemoryMode,
                                        "--verbose-performance",
                                        "--enable-debug-db",
                                        "--output-dir",
                                        "."};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  vela_output(std::move(arguments), folder);

  const MappedFile summary(folder / fmt::format("model_summary_{}.csv", ethos.system));
  const MappedFile compiled(folder / "model_vela.tflite");
  // On Windows, Vela ends its lines with CR LF.
  const std::string database =
      replace_all(MappedFile(folder / "model_debug.xml").text(), "\r\n", "\n");
  VelaReport report = {.flags = std::move(flags),
                       .file = std::string(compiled.text()),
                       .cost = cost_in(Csv(summary.text())),
                       .layers = layers_in(database)};
  // All that the NPU takes has become custom operators of this name.
  report.cpu_operators = formats::tflite::list_operators(compiled);
  std::erase_if(report.cpu_operators, [](const auto& op) { return op.builtin == "ethos-u"; });
  return report;
}

VelaReport main_subgraph_of(const Ethos& ethos, std::string_view tflite, const VelaReport& plan) {
  if (formats::tflite::fb::GetModel(tflite.data())->subgraphs()->size() == 1) return plan;
  return run_vela(ethos, with_main_subgraph_only(tflite), plan.flags);
}

std::string describe_vela(const Ethos& ethos) {
  return fmt::format("Vela {}, {}", vela_output({"--version"}, {}), ethos.accelerator);
}

}  // namespace strop::npu
