#include "driver/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "cpu/host_target.h"
#include "driver/chip_file.h"
#include "mcu/isa/cores.h"
#include "mcu/mcu.h"
#include "npu/npu.h"
#include "support/error.h"
#include "support/os/child.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::driver {
namespace {

constexpr std::string_view kPlainTflite = "tflite";

TargetRow host_row() {
  return {
      .facts = {std::string(kHost), "this CPU", "a clock"},
      .family = "the host",
      .ops_column = std::string(kHost),
      .make = [](const BuildOptions& options) { return cpu::make_target(options.host_options()); },
      .jobs = {Job::Run, Job::Bench},
      .takes = {Takes::HostOptions, Takes::MaxMs},
      .usual_io = IoType::AsInSource,
      .is_device = false};
}

std::vector<OutsideProgram> programs_for(const mcu::Core& core) {
  const auto& [toolchain, board, timing] = core.rig;
  const std::string purpose = fmt::format("running on {}", toolchain.family);
  const auto needed = [&](std::string_view name, std::string_view packages) {
    return OutsideProgram{std::string(name), purpose, os::how_to_install(name, packages)};
  };
  std::vector<OutsideProgram> programs = {needed(toolchain.gcc(), toolchain.packages)};
  if (!core.rig.runs_on_host()) programs.push_back(needed(board.emulator, board.package));
  if (toolchain.prefers_clang) {
    programs.push_back({.name = "clang-19",
                        .needed_for = fmt::format("better code for {} (optional)", core.name),
                        .how_to_get = os::how_to_install("clang-19", "clang-19"),
                        .is_optional = true});
  }
  return programs;
}

// Of the cores of each compiler, the first with the most kernels stands for the others.
bool stands_for_its_compiler(const mcu::Core& core) {
  const auto kernels_if_alike = [&](const mcu::Core& other) {
    const bool is_alike = other.rig.toolchain.prefix == core.rig.toolchain.prefix &&
                          other.rig.toolchain.prefers_clang == core.rig.toolchain.prefers_clang;
    return is_alike ? other.kernel_makers().size() : 0;
  };
  return std::ranges::max_element(mcu::all_cores(), {}, kernels_if_alike)->name == core.name;
}

TargetRow core_row(const mcu::Core& core) {
  const mcu::Board& board = core.rig.board;
  std::string runs_on = fmt::format("QEMU's {}", board.machine);
  if (!board.stand_in.empty()) runs_on += fmt::format(", where {} stands in", board.stand_in);
  std::vector<std::string> chips;
  for (const mcu::Chip& chip : mcu::all_chips()) {
    if (chip.core == core.name) chips.push_back(chip.name);
  }
  const auto make = [&core, chips](const BuildOptions& options) {
    return mcu::make_target({.core = &core,
                             .goal = options.goal,
                             .budget = options.budget,
                             .clock_mhz = options.clock_mhz,
                             .chips = chips,
                             .firmware = options.firmware});
  };
  return {.facts = {std::string(core.name), runs_on, std::string(core.rig.timing.basis),
                    core.usual_clock_mhz},
          .family = std::string(core.rig.toolchain.family),
          .ops_column = "cortex-m",
          .make = make,
          .jobs = {Job::Run, Job::Bench, Job::Compile},
          .takes = {Takes::Clock, Takes::MaxFlash, Takes::MaxMs, Takes::Firmware},
          .programs = programs_for(core),
          .compiled_suffixes = {".c", ".h"},
          .has_trial_run = stands_for_its_compiler(core),
          .core = std::string(core.name)};
}

TargetRow chip_row(const mcu::Chip& chip) {
  const mcu::Core& bare = mcu::find_core(chip.core);
  TargetRow row = core_row(bare);
  row.facts = {chip.name, row.facts.runs_on,
               fmt::format("{}'s timings, and {}", chip.core, chip.basis), chip.clock_mhz};
  row.capacity = {chip.ram_bytes, chip.flash_bytes};
  row.make = [core = std::make_shared<const mcu::Core>(chip.with(bare)),
              capacity = row.capacity](const BuildOptions& options) {
    return mcu::make_target({.core = core.get(),
                             .goal = options.goal,
                             .budget = options.budget,
                             .clock_mhz = options.clock_mhz,
                             .capacity = capacity,
                             .firmware = options.firmware});
  };
  row.ops_column.clear();
  row.has_trial_run = false;
  return row;
}

// The file is read each time, since a Python session may outlive an edit. Rows are never dropped,
// since builds refer to them.
const TargetRow& row_of_chip_file(const std::string& path) {
  static std::mutex mutex;
  static std::list<TargetRow> rows;
  TargetRow row = chip_row(read_chip_file(path));
  const std::scoped_lock lock(mutex);
  return rows.emplace_back(std::move(row));
}

// A core that stands for any chip has no clock, and so no time.
TargetRow boardless_core_row(const mcu::Core& core) {
  TargetRow row = core_row(core);
  row.facts = {row.name(), "this CPU, built by " + core.rig.toolchain.gcc(), "your own board"};
  row.takes = {Takes::MaxFlash, Takes::Firmware};
  row.has_trial_run = true;
  return row;
}

TargetRow plain_tflite_row() {
  return {.facts = {std::string(kPlainTflite)},
          .ops_column = "convert",
          .make = [](const BuildOptions&) { return npu::make_tflite_target(""); }};
}

// An NPU for which strop only shapes files.
TargetRow shaped_tflite_row(const std::string& name) {
  return {.facts = {name},
          .ops_column = name,
          .make = [name](const BuildOptions&) { return npu::make_tflite_target(name); },
          .jobs = {Job::Convert}};
}

TargetRow ethos_row(const npu::Ethos& ethos) {
  const auto make = [&ethos](const BuildOptions& options) {
    return npu::make_ethos_target(ethos, options.goal, options.budget);
  };
  const std::string size = ethos.stands_for_family() ? " for " + ethos.accelerator : "";
  return {.facts = {ethos.name, "nothing", "Vela's estimate" + size, npu::Ethos::kClockMhz},
          .family = "Ethos-U",
          .ops_column = ethos.stands_for_family() ? ethos.name : "",
          .make = make,
          .jobs = {Job::Bench, Job::Compile, Job::Convert},
          .takes = {Takes::MaxFlash, Takes::MaxMs},
          .programs = {{"vela", "bench and compile for Ethos-U", "pip install ethos-u-vela"}},
          .compiled_suffixes = {std::string(npu::Ethos::kCompiledSuffix)}};
}

std::vector<TargetRow> make_table() {
  std::vector<TargetRow> rows = {host_row()};
  for (const mcu::Core& core : mcu::all_cores()) {
    rows.push_back(core.rig.runs_on_host() ? boardless_core_row(core) : core_row(core));
  }
  for (const mcu::Chip& chip : mcu::all_chips()) rows.push_back(chip_row(chip));
  rows.push_back(plain_tflite_row());
  rows.push_back(shaped_tflite_row("neutron"));
  for (const npu::Ethos& ethos : npu::all_ethos()) rows.push_back(ethos_row(ethos));
  return rows;
}

const TargetRow* row_named(std::string_view name) {
  const std::span<const TargetRow> rows = all_targets();
  const auto found = std::ranges::find(rows, name, &TargetRow::name);
  return found != rows.end() ? &*found : nullptr;
}

}  // namespace

std::span<const TargetRow> all_targets() {
  static const std::vector<TargetRow> rows = make_table();
  return rows;
}

std::vector<std::string> target_names(Job job) {
  std::vector<std::string> names;
  for (const TargetRow& row : all_targets()) {
    if (row.jobs.contains(job)) names.push_back(row.name());
  }
  return names;
}

const TargetRow& find_target(std::string_view name, Job job) {
  const TargetRow* row =
      names_chip_file(name) ? &row_of_chip_file(std::string(name)) : row_named(name);
  if (row != nullptr && row->jobs.contains(job)) return *row;

  require(job != Job::Run || row == nullptr || !row->jobs.contains(Job::Bench),
          "{} is only estimated, and cannot run. Use `strop bench` for its costs, `strop compile` "
          "for its file, and --target {} for the model's results",
          name, kHost);
  const char* missing = job == Job::Compile   ? "`compile` for the target"
                        : job == Job::Convert ? "NPU"
                                              : "target";
  fail("there is no {} '{}'. {}", missing, printable(name), choose_from(target_names(job), name));
}

const TargetRow& plain_tflite_target() { return *row_named(kPlainTflite); }

std::vector<TargetFacts> describe_targets() {
  std::vector<TargetFacts> facts;
  for (const TargetRow& row : all_targets()) {
    if (row.jobs.contains(Job::Bench)) facts.push_back(row.facts);
  }
  return facts;
}

std::vector<Measurement> read_board_log(std::string_view log, std::optional<double> clock_mhz) {
  return mcu::read_self_test_log(log, clock_mhz, mcu::all_cores());
}

}  // namespace strop::driver
