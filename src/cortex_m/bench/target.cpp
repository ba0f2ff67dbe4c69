#include <algorithm>
#include <numeric>

#include "cortex_m/bench/measurement.h"
#include "support/error.h"
#include "support/progress.h"

namespace strop::cortex_m {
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
                     .arena_alignment = kArenaAlignment};
  for (const Placement& input : program.inputs) subject.input_bytes.push_back(input.type.bytes());
  for (const Placement& output : program.outputs) {
    subject.output_bytes.push_back(output.type.bytes());
  }
  for (size_t step = 0; step < program.schedule.steps.size(); ++step) {
    subject.step_functions.push_back(fmt::format("{}_step_{}", options.name, step));
  }
  for (const size_t index : logits_by_step(program)) {
    const auto& [placement, step] = program.logits[index];
    subject.probes.push_back({step, placement.offset, placement.type.bytes()});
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

Tensor decode_tensor(const Placement& placement, const std::string& bytes) {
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

class EmulatedProgram final : public Executable {
 public:
  EmulatedProgram(const Graph& graph, const Options& options)
      : options_(options),
        core_(find_core(options.target)),
        program_(generate(graph, options)),
        subject_(subject_of(program_, options)) {}

  Schedule schedule() const override { return program_.schedule; }

  std::vector<Tensors> run(std::span<const Tensors> calls, Capture capture) override {
    const bool wants_logits = capture == Capture::OutputsAndLogits && !program_.logits.empty();
    const Emulation emulation = run_on_board(calls, wants_logits ? Detail::Steps : Detail::Calls);
    std::vector<Tensors> results;
    results.reserve(calls.size());
    for (const EmulatedCall& call : emulation.calls) {
      results.push_back(decode_results(call, program_));
    }
    return results;
  }

  Measurement measure(const Tensors& inputs) override {
    const Emulation emulation = run_on_board({&inputs, 1}, Detail::Profiles);
    return to_measurement(program_, *image_, emulation, options_);
  }

 private:
  Emulation run_on_board(std::span<const Tensors> calls, Detail detail) {
    EmulatorJob job = {.detail = detail,
                       .timeout_seconds = seconds_until_hung(program_, calls.size())};
    for (const Tensors& inputs : calls) job.calls.push_back(encode_inputs(inputs, program_));

    if (!image_) {
      require_fit_on_board(core_, program_.schedule.weight_bytes, subject_.arena_bytes);
      require_emulator(core_);
      show_progress(fmt::format("Compiling for {}", core_.name));
      image_ = build_image(subject_, core_);
    }
    const char* activity = detail == Detail::Profiles ? "Counting instructions" : "Running";
    show_progress(fmt::format("{} on {} under QEMU", activity, core_.name));
    return emulate(subject_, *image_, core_, job);
  }

  Options options_;
  const Core& core_;
  Program program_;
  Subject subject_;
  std::optional<FirmwareImage> image_;  // Built at the first run.
};

class EmulatedTarget final : public Target {
 public:
  explicit EmulatedTarget(Options options) : options_(std::move(options)) {}

  std::optional<std::string> why_unsupported(const Node& node) const override {
    return cortex_m::why_unsupported(node, options_);
  }

  std::unique_ptr<Executable> build(Graph graph) const override {
    return std::make_unique<EmulatedProgram>(graph, options_);
  }

 private:
  Options options_;
};

}  // namespace

std::unique_ptr<Target> make_target(const Options& options) {
  find_core(options.target);
  return std::make_unique<EmulatedTarget>(options);
}

}  // namespace strop::cortex_m
