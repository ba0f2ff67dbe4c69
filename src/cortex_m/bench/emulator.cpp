#include "cortex_m/bench/emulator.h"

#include <cmath>

#include "bench_file.h"
#include "cortex_m/bench/board.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

constexpr const char* kQemu = "qemu-system-arm";
constexpr const char* kPlugin = "block_counter.so";
constexpr const char* kReportBug =
    "This is a bug in strop: please report it, with the model. Another --optimize may avoid it";

// An instruction lasts 2^7 ns of emulated time: over two ticks of any board's counter, so that
// rounding gives the exact count.
constexpr int kTimeShift = 7;

// As in firmware/semihosting.h.
constexpr int kExitFault = 70;
constexpr int kExitGuardDamaged = 71;
constexpr int kExitFileFailed = 72;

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
};

CallCost read_cost(HarnessFile& results, const Board& board) {
  constexpr double kWrapTicks = 0x1p32;
  constexpr double kSlowTickMicroseconds = 10'000;
  const auto fast_ticks = static_cast<double>(results.word());
  const auto slow_ticks = static_cast<double>(results.word());
  const double rough_ticks = slow_ticks * kSlowTickMicroseconds * board.counter_mhz;
  const double ticks =
      fast_ticks + kWrapTicks * std::round((rough_ticks - fast_ticks) / kWrapTicks);
  const double nanoseconds = ticks * 1000 / board.counter_mhz;
  return {std::llround(nanoseconds / (1 << kTimeShift)), results.word()};
}

std::vector<EmulatedCall> read_results(HarnessFile results, const Subject& subject,
                                       const Board& board, const EmulatorJob& job) {
  const std::int64_t overhead = read_cost(results, board).instructions;
  std::vector<EmulatedCall> calls(job.calls.size());
  for (EmulatedCall& call : calls) {
    const CallCost cost = read_cost(results, board);
    call.instructions = cost.instructions - overhead;
    call.stack_bytes = cost.stack_bytes;
    for (const std::int64_t size : subject.output_bytes)
      call.outputs.push_back(results.bytes(size));
  }
  if (job.detail == Detail::Calls) return calls;

  for (EmulatedCall& call : calls) {
    auto probe = subject.probes.begin();
    for (int step = 0; step < std::ssize(subject.step_functions); ++step) {
      for (; probe != subject.probes.end() && probe->step == step; ++probe) {
        call.probes.push_back(results.bytes(probe->bytes));
      }
      call.step_instructions.push_back(read_cost(results, board).instructions - overhead);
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

Command qemu_command(const Board& board, const std::filesystem::path& folder, double timeout) {
  return {.arguments = {kQemu, "-M", std::string(board.machine), "-display", "none", "-monitor",
                        "none", "-serial", "none", "-nic", "none", "-semihosting-config",
                        "enable=on,target=native", "-icount",
                        fmt::format("shift={},sleep=off", kTimeShift), "-kernel", "image.elf"},
          .directory = folder,
          .timeout_seconds = timeout};
}

Command with_plugin(Command command, const FirmwareImage& image) {
  write_file(command.directory / kPlugin, embedded::bench_file(kPlugin));
  command.arguments.emplace_back("-plugin");
  command.arguments.push_back(
      fmt::format("./{},from={:#x},to=profiles", kPlugin, image.model_address));
  return command;
}

std::string describe_fault(std::int64_t address, const FirmwareImage& image) {
  if (address == 0) return "lost its stack";
  for (const Symbol& symbol : image.symbols) {
    const std::int64_t start = symbol.address & ~1;  // A function's has its Thumb bit set.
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

void require_success(const CommandResult& result, const Command& command,
                     const FirmwareImage& image, const Board& board) {
  if (result.succeeded()) return;
  require(!result.timed_out, "the {} firmware hangs: it was stopped after {:.0f} s. {}", board.core,
          *command.timeout_seconds, kReportBug);
  if (result.exit_code == kExitFault) {
    const std::int64_t address = HarnessFile(command.directory / "fault").word();
    fail("the {} firmware {}. {}", board.core, describe_fault(address, image), kReportBug);
  }
  require(result.exit_code != kExitGuardDamaged, "the {} firmware wrote outside its arena. {}",
          board.core, kReportBug);
  require(result.exit_code != kExitFileFailed,
          "{} could not use its files in {}. Free some space there, or set TMPDIR", kQemu,
          command.directory.parent_path().string());
  fail("{} failed: {}. The board {} needs QEMU 7.2 or later", kQemu, last_complaint(result.errors),
       board.machine);
}

// The steps are the last calls that the harness makes. The profiles are kept only if they agree
// with the counter, which guards against a QEMU that treats plugins differently.
std::vector<Profile> read_step_profiles(const std::filesystem::path& path,
                                        const std::vector<std::int64_t>& step_instructions) {
  if (!std::filesystem::exists(path)) return {};
  std::vector<Profile> profiles = parse_profiles(MappedFile(path).text());
  if (profiles.size() < step_instructions.size()) return {};
  profiles.erase(profiles.begin(), profiles.end() - std::ssize(step_instructions));
  for (size_t step = 0; step < profiles.size(); ++step) {
    constexpr int kReturn = 1;
    if (instruction_count(profiles[step]) != step_instructions[step] + kReturn) return {};
  }
  return profiles;
}

}  // namespace

void require_emulator(const Core& core) {
  require(find_program(kQemu).has_value(),
          "running on {} needs {}, which is not in PATH. On Debian or Ubuntu: sudo apt-get install "
          "qemu-system-arm",
          core.name, kQemu);
}

Emulation emulate(const Subject& subject, const FirmwareImage& image, const Core& core,
                  const EmulatorJob& job) {
  require_emulator(core);
  const Board& board = board_for(core);
  const TemporaryDirectory folder;
  write_file(folder.path() / "image.elf", image.elf);
  write_file(folder.path() / "job", encode_job(job));

  const Command command = qemu_command(board, folder.path(), job.timeout_seconds);
  const bool wants_profiles = job.detail == Detail::Profiles && !job.calls.empty();
  CommandResult result = run_command(wants_profiles ? with_plugin(command, image) : command);
  // QEMU refuses a plugin if it was built without them, or for another version of their interface.
  if (wants_profiles && result.exit_code != 0 && !result.timed_out) result = run_command(command);
  require_success(result, command, image, board);

  Emulation emulation = {read_results(HarnessFile(folder.path() / "results"), subject, board, job)};
  if (wants_profiles) {
    emulation.step_profiles =
        read_step_profiles(folder.path() / "profiles", emulation.calls.back().step_instructions);
  }
  return emulation;
}

}  // namespace strop::cortex_m
