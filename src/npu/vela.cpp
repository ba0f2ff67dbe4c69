#include "npu/vela.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/tflite/reader.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/output.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace strop::npu {
namespace {

// Arm's own example of a microcontroller: 500 MHz, tensors in SRAM and weights in flash.
constexpr const char* kAccelerator = "ethos-u55-128";
constexpr const char* kSystem = "Ethos_U55_High_End_Embedded";
constexpr const char* kMemoryMode = "Shared_Sram";
constexpr double kVelaTimeoutSeconds = 600;

/// One of Vela's CSV files. Only the last column can hold commas.
class Csv {
 public:
  explicit Csv(const std::filesystem::path& path) : file_(path) {
    lines_ = split(trim(file_.text()), '\n');
    if (!lines_.empty()) headings_ = split(trim(lines_.front()), ',');
  }

  size_t row_count() const { return std::max<size_t>(lines_.size(), 1) - 1; }

  std::string_view text(size_t row, std::string_view heading) const {
    const size_t column = std::ranges::find(headings_, heading) - headings_.begin();
    const std::string_view line = row < row_count() ? trim(lines_[row + 1]) : "";
    const std::vector<std::string_view> cells = split(line, ',');
    require(column < std::min(headings_.size(), cells.size()),
            "Vela's report has no '{}'. Install Vela 5: pip install -U ethos-u-vela", heading);
    if (column + 1 < headings_.size()) return cells[column];
    const std::string_view rest = line.substr(cells[column].data() - line.data());
    return rest.starts_with('"') ? rest.substr(1, rest.size() - 2) : rest;
  }

  double number(size_t row, std::string_view heading) const {
    const std::string_view cell = text(row, heading);
    double value = 0;
    const std::errc error = std::from_chars(cell.data(), cell.data() + cell.size(), value).ec;
    require(error == std::errc() && std::isfinite(value), "Vela gives '{}' for {}", cell, heading);
    return value;
  }

 private:
  MappedFile file_;
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> headings_;
};

std::string vela_output(std::vector<std::string> arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), "vela");
  const CommandResult result = run_command({.arguments = std::move(arguments),
                                            .directory = folder,
                                            .timeout_seconds = kVelaTimeoutSeconds});
  require(!result.timed_out, "Vela did not finish within {} s", kVelaTimeoutSeconds);
  if (result.succeeded()) return std::string(trim(result.output));
  const std::string_view said = trim(result.errors.empty() ? result.output : result.errors);
  fail("Vela failed with status {}: {}", result.exit_code, said.substr(said.rfind('\n') + 1));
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

VelaReport run_vela(std::string_view tflite) {
  require(find_program("vela").has_value(),
          "--target ethos-u55 needs Arm's compiler `vela` in PATH. Install it with "
          "`pip install ethos-u-vela`");
  const TemporaryDirectory temporary;
  const std::filesystem::path& folder = temporary.path();
  write_file(folder / "model.tflite", tflite);
  vela_output({"model.tflite", "--accelerator-config", kAccelerator, "--config", "Arm/vela.ini",
               "--system-config", kSystem, "--memory-mode", kMemoryMode, "--verbose-performance",
               "--output-dir", "."},
              folder);

  VelaReport report = {cost_in(Csv(folder / fmt::format("model_summary_{}.csv", kSystem)))};
  report.cost.estimator =
      fmt::format("Vela {}, {}", vela_output({"--version"}, folder), kAccelerator);
  const Csv layers(folder / "model_per-layer.csv");
  for (size_t row = 0; row < layers.row_count(); ++row) {
    report.layers.push_back(
        {std::string(layers.text(row, "Name")), std::llround(layers.number(row, "Op Cycles"))});
  }
  // All that the NPU takes has become custom operators of this name.
  report.cpu_operators = formats::tflite::list_operators(MappedFile(folder / "model_vela.tflite"));
  std::erase_if(report.cpu_operators, [](const auto& op) { return op.builtin == "ethos-u"; });
  return report;
}

}  // namespace strop::npu
