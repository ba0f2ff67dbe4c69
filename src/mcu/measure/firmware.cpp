#include "mcu/measure/firmware.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "mcu/measure/measurement.h"
#include "mcu/measure/toolchain.h"
#include "mcu/plan/network.h"
#include "mcu/program/files.h"
#include "mcu/program/sections.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

// The indices of the program's logits, in the order in which they come to exist.
std::vector<size_t> logits_by_step(const Program& program) {
  std::vector<size_t> order(program.logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return program.logits[index].step; });
  return order;
}

Subject subject_of(const Program& program, const Options& options) {
  Subject subject = {.name = options.name,
                     .files = program.files,
                     .optimization = options.goal == Goal::Flash ? "-Os" : "-O2",
                     .arena_bytes = program.schedule.arena_bytes,
                     .arena_alignment = options.core->arena_alignment};
  const std::string prefix = macro_prefix_of(options.name);
  subject.weights_macros = {prefix + "_WEIGHTS"};
  for (const WeightSection& section : program.schedule.weight_sections)
    subject.weights_macros.push_back(section_macro(prefix, section.name));
  subject.has_weights_in_ram = !fits_in_flash(program.estimate.flash_bytes);
  subject.other_memories = program.schedule.other_memories;
  if (program.step_by_call) subject.stepwise_calls = std::ssize(*program.step_by_call);
  for (const ArenaTensor& input : program.inputs) subject.input_bytes.push_back(input.type.bytes());
  for (const ArenaTensor& output : program.outputs) {
    subject.output_bytes.push_back(output.type.bytes());
  }
  for (size_t step = 0; step < program.schedule.steps.size(); ++step) {
    subject.step_functions.push_back(fmt::format("{}_step_{}", options.name, step));
  }
  for (const std::vector<StepKernel>& kernels : program.step_kernels) {
    std::vector<std::string>& functions = subject.kernel_functions.emplace_back();
    for (const StepKernel& kernel : kernels) functions.push_back(kernel.function);
  }
  for (const size_t index : logits_by_step(program)) {
    const auto& [placement, step] = program.logits[index];
    subject.probes.push_back(
        {step, placement.location.offset, placement.type.bytes(), placement.location.memory});
  }
  return subject;
}

std::string encode_inputs(const Tensors& inputs, const Program& program) {
  require(inputs.size() == program.inputs.size(), "the model takes {} inputs, not {}",
          program.inputs.size(), inputs.size());
  std::string bytes;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorType& wanted = program.inputs[index].type;
    const Tensor& input = inputs[index];
    require(input.dtype() == wanted.dtype && input.shape() == wanted.shape,
            "input {} must be {}, not {}", index, to_string(wanted), to_string(input.type()));
    bytes.append(reinterpret_cast<const char*>(input.bytes().data()), input.bytes().size());
  }
  return bytes;
}

Tensor decode_tensor(const ArenaTensor& placement, const std::string& bytes) {
  return Tensor::copy_of(placement.type, std::as_bytes(std::span(bytes)));
}

Tensors decode_results(const EmulatedCall& call, const Program& program) {
  Tensors results;
  for (size_t index = 0; index < call.outputs.size(); ++index) {
    results.push_back(decode_tensor(program.outputs[index], call.outputs[index]));
  }
  const std::vector<size_t> order = logits_by_step(program);
  for (size_t index = 0; index < call.probes.size(); ++index) {
    const size_t probe = std::ranges::find(order, index) - order.begin();
    results.push_back(decode_tensor(program.logits[index].placement, call.probes[probe]));
  }
  return results;
}

// Generous even for a busy machine: QEMU runs about a hundred million instructions a second.
double seconds_until_hung(const Program& program, size_t calls) {
  constexpr double kSecondsToStart = 30;
  constexpr double kSlowestCyclesPerSecond = 5e5;
  const auto cycles = static_cast<double>(program.estimate.estimated_cycles);
  return kSecondsToStart + cycles * static_cast<double>(calls) / kSlowestCyclesPerSecond;
}

// How many times over its budget the worse of the two figures is, or 1 where both fit.
double excess(const MemoryUse& used, const Budget& budget) {
  const auto ratio = [](std::int64_t bytes, std::optional<std::int64_t> limit) {
    return limit ? static_cast<double>(bytes) / std::max(static_cast<double>(*limit), 1.0) : 0;
  };
  return std::max(
      {1.0, ratio(used.ram_bytes, budget.ram_bytes), ratio(used.flash_bytes, budget.flash_bytes)});
}

// One program on its emulated board.
struct OnBoard {
  OnBoard(Program from, const Options& options)
      : core(options.core), program(std::move(from)), subject(subject_of(program, options)) {}

  Emulation run(std::span<const Tensors> calls, Detail detail) {
    EmulatorJob job = {.detail = detail,
                       .timeout_seconds = seconds_until_hung(program, calls.size())};
    for (const Tensors& inputs : calls) job.calls.push_back(encode_inputs(inputs, program));

    if (!image) {
      if (!core->rig.runs_on_host()) {
        require_fit_on_board(*core, program.estimate.flash_bytes, program.schedule.memory_bytes());
        require_emulator(*core);
      }
      show_progress(fmt::format("Compiling for {}", core->name));
      image = build_image(subject, *core);
    }
    const char* activity = detail == Detail::Cycles ? "Counting cycles" : "Running";
    show_progress(core->rig.runs_on_host()
                      ? fmt::format("Running the {} C on the host", core->name)
                      : fmt::format("{} on {} under QEMU", activity, core->name));
    Emulation emulation = emulate(subject, *image, *core, job);
    // The deepest stack that any input may need stands for every call.
    if (program.stack_depends_on_data) stack_bytes = std::max(stack_bytes, program.stack_bytes);
    for (EmulatedCall& call : emulation.calls) {
      call.stack_bytes = stack_bytes = std::max(stack_bytes, call.stack_bytes);
    }
    return emulation;
  }

  std::optional<MemoryUse> measured() const {
    if (!image || core->rig.runs_on_host()) return std::nullopt;
    return MemoryUse{program.schedule.memory_bytes() + image->static_bytes + stack_bytes,
                     image->flash_bytes};
  }

  const Core* core;
  Program program;
  Subject subject;
  std::optional<FirmwareImage> image;  // Built at the first run.
  std::int64_t stack_bytes = 0;
};

class EmulatedFirmware final : public Firmware {
 public:
  EmulatedFirmware(const Graph& graph, const Options& options)
      : options_(options), graph_(graph.clone()), on_board_(generate(graph, options), options) {}

  const Core& core() const override { return *options_.core; }
  std::string optimization() const override { return on_board_.subject.optimization; }
  const Program& program() const override { return on_board_.program; }
  Schedule schedule() const override { return on_board_.program.schedule; }

  Artifact artifact() const override {
    const Program& program = on_board_.program;
    return {.files = program.files,
            .bound = {program.estimate.ram_bytes, program.estimate.flash_bytes},
            .least = program.least,
            .may_fit_after_all = program.fallback != nullptr,
            .measured = on_board_.measured(),
            .compiler = on_board_.image ? on_board_.image->compiler : ""};
  }

  std::optional<std::string> why_cannot_run() const override {
    // About half a minute for each call.
    constexpr std::int64_t kMostCycles = 5'000'000'000;
    if (const auto missing = missing_program(options_.core->rig))
      return *missing + " is not installed";
    const TradeOff& cost = on_board_.program.estimate;
    if (options_.core->rig.runs_on_host()) return std::nullopt;
    if (cost.estimated_cycles > kMostCycles || !fits_on_board(cost.flash_bytes, cost.ram_bytes)) {
      return "the model is too large to emulate";
    }
    return std::nullopt;
  }

  std::vector<Tensors> run(std::span<const Tensors> calls, Capture capture) override {
    const bool wants_logits =
        capture == Capture::OutputsAndLogits && !on_board_.program.logits.empty();
    const Emulation emulation = run_on_board(calls, wants_logits ? Detail::Steps : Detail::Calls);
    std::vector<Tensors> results;
    results.reserve(calls.size());
    for (const EmulatedCall& call : emulation.calls) {
      results.push_back(decode_results(call, on_board_.program));
    }
    return results;
  }

  Measurement measure(const Tensors& inputs) override {
    const Emulation emulation = run_on_board({&inputs, 1}, Detail::Cycles);
    if (options_.core->rig.runs_on_host()) return bounds_of(on_board_.program, *on_board_.image);
    return to_measurement(on_board_.program, *on_board_.image, emulation, options_);
  }

 private:
  Emulation run_on_board(std::span<const Tensors> calls, Detail detail) {
    Emulation emulation = on_board_.run(calls, detail);
    if (std::ranges::any_of(emulation.calls, &EmulatedCall::has_failed)) explain_failure(calls);

    const auto fallback = std::exchange(on_board_.program.fallback, nullptr);
    if (fallback == nullptr) return emulation;
    const Budget budget = options_.budget.or_else(options_.capacity);
    const double over = excess(*on_board_.measured(), budget);
    if (over == 1) return emulation;
    OnBoard smaller(*fallback, options_);
    Emulation again = smaller.run(calls, detail);
    if (excess(*smaller.measured(), budget) >= over) return emulation;
    on_board_ = std::move(smaller);
    return again;
  }

  // The firmware tells only that an index was out of range. The reference tells which, and where.
  [[noreturn]] void explain_failure(std::span<const Tensors> calls) const {
    reference::Interpreter interpreter(graph_);
    for (const Tensors& inputs : calls) interpreter.run(inputs);
    fail("on {}, an index that is computed from floats falls out of range", options_.core->name);
  }

  Options options_;
  Graph graph_;
  OnBoard on_board_;
};

class EmulatedTarget final : public Target {
 public:
  explicit EmulatedTarget(Options options) : options_(std::move(options)) {}

  std::optional<std::string> why_unsupported(const Node& node) const override {
    return mcu::why_unsupported(node, *options_.core);
  }

  std::unique_ptr<Executable> build(Graph graph, const ArtifactOptions& artifact) const override {
    Options options = options_;
    options.name = artifact.name;
    options.self_test = artifact.self_test;
    options.stream = artifact.stream;
    options.classes = artifact.classes;
    return std::make_unique<EmulatedFirmware>(graph, options);
  }

 private:
  Options options_;
};

}  // namespace

std::unique_ptr<Target> make_target(const Options& options) {
  return std::make_unique<EmulatedTarget>(options);
}

}  // namespace strop::mcu
