#include "mcu/measure/emulator.h"

#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "harness_file.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/os/child.h"
#include "support/process.h"
#include "support/progress.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

// A build for each range of QEMU's plugin API, as plugin/tracer.c lists them.
constexpr std::array kPlugins = {"tracer_1.so", "tracer_2.so", "tracer_7.so"};
constexpr const char* kReportBug =
    "This is a bug in strop: please report it, with the model. Another --optimize may avoid it";

// An instruction lasts 2^7 ns of emulated time: over two ticks of any board's counter, so that
// rounding gives the exact count.
constexpr int kTimeShift = 7;

// As in harness/subject.h.
constexpr int kExitFault = 70;
constexpr int kExitGuardDamaged = 71;
constexpr int kExitFileFailed = 72;
constexpr int kExitInputChanged = 73;

// Reads a file that the harness wrote.
class HarnessFile {
 public:
  explicit HarnessFile(const std::filesystem::path& path) : file_(path), rest_(file_.text()) {}

  std::string bytes(std::int64_t count) {
    require(count <= std::ssize(rest_), "the firmware stopped early. {}", kReportBug);
    std::string taken(rest_.substr(0, count));
    rest_.remove_prefix(count);
    return taken;
  }

  std::int64_t word() {
    std::int64_t value = 0;
    int shift = 0;
    for (const unsigned char byte : bytes(4)) {
      value |= std::int64_t{byte} << shift;
      shift += 8;
    }
    return value;
  }

 private:
  MappedFile file_;
  std::string_view rest_;
};

struct CallCost {
  std::int64_t instructions;
  std::int64_t stack_bytes;
  std::int64_t status;
};

std::int64_t instructions_in(double fast_ticks, double slow_ticks, const Board& board) {
  constexpr double kWrapTicks = 0x1p32;
  const double rough_ticks = slow_ticks / board.slow_counter_hz * board.fast_counter_mhz * 1e6;
  const double ticks =
      fast_ticks + kWrapTicks * std::round((rough_ticks - fast_ticks) / kWrapTicks);
  const double nanoseconds = ticks * 1000 / board.fast_counter_mhz;
  return std::llround(nanoseconds / (1 << kTimeShift));
}

CallCost read_cost(HarnessFile& results, const Rig& rig) {
  const auto fast_ticks = static_cast<double>(results.word());
  const auto slow_ticks = static_cast<double>(results.word());
  return {rig.runs_on_host() ? 0 : instructions_in(fast_ticks, slow_ticks, rig.board),
          results.word(), results.word()};
}

void read_stepwise(HarnessFile& results, std::span<EmulatedCall> calls, const Subject& subject,
                   const Rig& rig, std::int64_t overhead) {
  // Unlike firmware, the harness goes on after a step that fails, which spoils the state.
  bool is_spoilt = false;
  for (EmulatedCall& call : calls) {
    bool has_failed = false;
    for (std::int64_t step = 0; step < subject.stepwise_calls; ++step) {
      const CallCost cost = read_cost(results, rig);
      call.stepwise_instructions.push_back(cost.instructions - overhead);
      has_failed |= cost.status != 0;
    }
    std::vector<std::string> outputs;
    for (const std::int64_t size : subject.output_bytes) outputs.push_back(results.bytes(size));
    require(is_spoilt || (has_failed == call.has_failed && (has_failed || outputs == call.outputs)),
            "{0}_run_step does not give the results of {0}_run. {1}", subject.name, kReportBug);
    is_spoilt |= has_failed;
  }
}

std::vector<EmulatedCall> read_results(HarnessFile results, const Subject& subject, const Rig& rig,
                                       const EmulatorJob& job) {
  const std::int64_t overhead = read_cost(results, rig).instructions;
  std::vector<EmulatedCall> calls(job.calls.size());
  for (EmulatedCall& call : calls) {
    const CallCost cost = read_cost(results, rig);
    call.instructions = cost.instructions - overhead;
    call.stack_bytes = cost.stack_bytes;
    call.has_failed = cost.status != 0;
    for (const std::int64_t size : subject.output_bytes)
      call.outputs.push_back(results.bytes(size));
  }
  if (subject.stepwise_calls > 0) read_stepwise(results, calls, subject, rig, overhead);
  if (job.detail == Detail::Calls) return calls;

  for (EmulatedCall& call : calls) {
    auto probe = subject.probes.begin();
    for (int step = 0; step < std::ssize(subject.step_functions); ++step) {
      for (; probe != subject.probes.end() && probe->step == step; ++probe) {
        call.probes.push_back(results.bytes(probe->bytes));
      }
      call.step_instructions.push_back(read_cost(results, rig).instructions - overhead);
    }
  }
  return calls;
}

std::string encode_job(const EmulatorJob& job) {
  std::string bytes;
  for (const size_t word : {job.calls.size(), size_t{job.detail != Detail::Calls}}) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  for (const std::string& inputs : job.calls) bytes += inputs;
  return bytes;
}

Command host_command(const std::filesystem::path& folder, double timeout) {
  const std::filesystem::path program = std::filesystem::absolute(folder / "image.elf");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  return {.arguments = {program.string()}, .directory = folder, .timeout_seconds = timeout};
}

Command qemu_command(const Board& board, const std::filesystem::path& folder, double timeout) {
  Command command = {
      .arguments = {std::string(board.emulator), "-M", std::string(board.machine), "-display",
                    "none", "-monitor", "none", "-serial", "none", "-nic", "none",
                    "-semihosting-config", "enable=on,target=native", "-icount",
                    fmt::format("shift={},sleep=off", kTimeShift), "-kernel", "image.elf"},
      .directory = folder,
      .timeout_seconds = timeout};
  command.arguments.insert(command.arguments.end(), board.options.begin(), board.options.end());
  return command;
}

// Where each function starts, with its specialized copies, which compilers name like
// "conv.constprop.0". Some cores mark a function by its lowest bit.
std::unordered_map<std::string, std::vector<std::uint32_t>> entries_of(const FirmwareImage& image) {
  std::unordered_map<std::string, std::vector<std::uint32_t>> entries;
  for (const Symbol& symbol : image.symbols) {
    std::vector<std::uint32_t>& known = entries[symbol.name.substr(0, symbol.name.find('.'))];
    const bool is_original = symbol.name.find('.') == std::string::npos;
    known.insert(is_original ? known.begin() : known.end(),
                 static_cast<std::uint32_t>(symbol.address & ~1));
  }
  return entries;
}

struct TracedRun {
  CommandResult result;
  std::optional<std::vector<std::vector<Spent>>> spent;  ///< Nothing if QEMU refused the plugin.
};

// The plugin writes a word as soon as QEMU takes it. QEMU stops at once where it does not.
TracedRun run_traced(const Command& command, const Subject& subject, const FirmwareImage& image,
                     const Core& core) {
  auto entries = entries_of(image);
  const auto entry_of = [&](const std::string& name) {
    return entries[name].empty() ? 0 : entries[name].front();
  };
  std::vector<StepAddresses> steps;
  for (size_t index = 0; index < subject.step_functions.size(); ++index) {
    StepAddresses& step =
        steps.emplace_back(StepAddresses{entry_of(subject.step_functions[index])});
    if (index >= subject.kernel_functions.size()) continue;
    for (const std::string& name : subject.kernel_functions[index])
      step.kernels.push_back(entries[name]);
  }
  const Timing& timing = core.rig.timing;
  Simulator simulator(timing, core.flash, image.in_flash, std::move(steps));

  bool is_taken = false;
  CommandResult result;
  for (const char* plugin : kPlugins) {
    write_file(command.directory / plugin, embedded::harness_file(plugin));
    Command attempt = command;
    attempt.arguments.emplace_back("-plugin");
    attempt.arguments.push_back(fmt::format(
        "./{},from={:#x},skip={:#x},wide_mask={},least_wide={}", plugin, image.model_address,
        entry_of(subject.name + "_run"), timing.wide_mask, timing.least_wide));
    attempt.on_output = [&](std::string_view bytes) {
      is_taken = true;
      simulator.read(bytes);
    };
    result = run_command(attempt);
    if (result.timed_out || is_taken) break;
  }
  return {result, is_taken ? std::optional(simulator.spent()) : std::nullopt};
}

// The harness adds each call's results to their file at once, so its size tells how many are done.
CommandResult run_with_progress(Command command, const Subject& subject, const Core& core,
                                const EmulatorJob& job) {
  constexpr std::int64_t kCostBytes = 16;
  const std::int64_t call_bytes =
      std::accumulate(subject.output_bytes.begin(), subject.output_bytes.end(), kCostBytes);
  const auto show = [&] {
    std::error_code is_missing;
    const auto bytes = std::filesystem::file_size(command.directory / "results", is_missing);
    const size_t done = is_missing || bytes < kCostBytes ? 0 : (bytes - kCostBytes) / call_bytes;
    show_progress(fmt::format("Running on {}", core.name), std::min(done, job.calls.size()),
                  job.calls.size());
  };
  if (job.detail == Detail::Calls && job.calls.size() > 1) command.while_running = show;
  return run_command(command);
}

std::string describe_fault(std::int64_t address, const FirmwareImage& image) {
  if (address == 0) return "lost its stack";
  for (const Symbol& symbol : image.symbols) {
    const std::int64_t start =
        symbol.address & ~1;  // Some cores mark a function by its lowest bit.
    if (address >= start && address < start + symbol.bytes) return "faulted in " + symbol.name;
  }
  return fmt::format("faulted at address {:#x}", address);
}

std::string last_complaint(std::string_view errors) {
  std::string_view last = "it gave no reason";
  for (const std::string_view line : split(errors, '\n')) {
    if (line.starts_with("qemu") && line.find("warning") == std::string_view::npos) last = line;
  }
  return printable(last);
}

// A sanitizer's report may open with a ruler.
std::string first_words(std::string_view errors) {
  for (const std::string_view line : split(errors, '\n')) {
    if (line.find(' ') != std::string_view::npos) return printable(line);
  }
  return "it gave no reason";
}

void require_success(const CommandResult& result, const Command& command,
                     const FirmwareImage& image, const Core& core) {
  const Board& board = core.rig.board;
  if (result.succeeded()) return;
  require(!result.timed_out, "the {} firmware hangs: it was stopped after {:.0f} s. {}", core.name,
          *command.timeout_seconds, kReportBug);
  if (result.exit_code == kExitFault) {
    const std::int64_t address = HarnessFile(command.directory / "fault").word();
    fail("the {} firmware {}. {}", core.name, describe_fault(address, image), kReportBug);
  }
  require(result.exit_code != kExitGuardDamaged, "the {} firmware wrote outside its arena. {}",
          core.name, kReportBug);
  require(result.exit_code != kExitInputChanged, "the {} firmware wrote to its caller's input. {}",
          core.name, kReportBug);
  require(result.exit_code != kExitFileFailed,
          "{} could not use its files in {}. Free some space there, or set TMPDIR",
          core.rig.runs_on_host() ? "the firmware" : board.emulator,
          command.directory.parent_path().string());
  require(!core.rig.runs_on_host(), "the {} firmware stopped with status {}: {}. {}", core.name,
          result.exit_code, first_words(result.errors), kReportBug);
  fail("{} failed: {}. The board {} needs QEMU 7.2 or later", board.emulator,
       last_complaint(result.errors), board.machine);
}

// This guards against a QEMU that treats plugins differently.
bool agrees_with_counter(std::span<const std::vector<Spent>> spent,
                         std::span<const std::int64_t> step_instructions) {
  constexpr int kReturn = 1;
  return std::ranges::equal(spent, step_instructions,
                            [](const auto& kernels, std::int64_t counted) {
                              Spent whole;
                              for (const Spent& kernel : kernels) whole += kernel;
                              return whole.instructions == counted + kReturn;
                            });
}

}  // namespace

void require_emulator(const Core& core) {
  const auto& [toolchain, board, timing] = core.rig;
  if (core.rig.runs_on_host() || find_program(board.emulator)) return;
  const std::string compiler =
      find_program(toolchain.gcc()) ? "" : " " + std::string(toolchain.packages);
  fail("running on {} needs {}, which is not in PATH. To get it: {}", core.name, board.emulator,
       os::how_to_install(board.emulator, std::string(board.package) + compiler));
}

Emulation emulate(const Subject& subject, const FirmwareImage& image, const Core& core,
                  const EmulatorJob& job) {
  require_emulator(core);
  const TemporaryDirectory folder;
  write_file(folder.path() / "image.elf", image.elf);
  write_file(folder.path() / "job", encode_job(job));

  const Command command = core.rig.runs_on_host()
                              ? host_command(folder.path(), job.timeout_seconds)
                              : qemu_command(core.rig.board, folder.path(), job.timeout_seconds);
  bool wants_cycles =
      job.detail == Detail::Cycles && !job.calls.empty() && !core.rig.runs_on_host();
  Emulation emulation;
  if (wants_cycles && embedded::harness_file(kPlugins.front()).empty()) {
    emulation.why_no_cycles = "strop has no QEMU plugin for this system";
    wants_cycles = false;
  }
  auto [result, spent] = wants_cycles ? run_traced(command, subject, image, core)
                                      : TracedRun{run_with_progress(command, subject, core, job)};
  if (wants_cycles && !result.timed_out && !spent) {
    emulation.why_no_cycles =
        fmt::format("QEMU refused strop's plugin ({})", last_complaint(result.errors));
    result = run_command(command);
  }
  require_success(result, command, image, core);

  emulation.calls = read_results(HarnessFile(folder.path() / "results"), subject, core.rig, job);
  if (!spent) return emulation;
  if (agrees_with_counter(*spent, emulation.calls.back().step_instructions)) {
    emulation.spent = std::move(*spent);
  } else {
    emulation.why_no_cycles = "QEMU's counter and strop's plugin disagree on what ran";
  }
  return emulation;
}

}  // namespace strop::mcu
