#include <map>
#include <set>

#include "npu/npu.h"
#include "npu/shaping.h"
#include "npu/vela.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::npu {
namespace {

constexpr std::string_view kEthosName = "ethos-u55";

/// A step for each operator of the file, and where to find it by its output's name.
struct OperatorSteps {
  std::vector<Step> steps;
  std::map<std::string, size_t, std::less<>> by_tensor;
};

OperatorSteps steps_for(const Shaped& shaped, const std::vector<Placement>& placements) {
  OperatorSteps result;
  for (size_t i = 0; i < placements.size(); ++i) {
    const Node* node = shaped.file.operators[i].node;
    if (node == nullptr) continue;
    const Placement& placement = placements[i];
    const std::string implementation =
        (placement.why_on_cpu ? "cpu/" : "npu/") + placement.tflite_operator;
    result.by_tensor[placement.tensor] = result.steps.size();
    Step& step = result.steps.emplace_back(make_step(implementation, {&node, 1}));
    if (placement.why_on_cpu) step.notes.push_back("on the CPU: " + *placement.why_on_cpu);
  }
  return result;
}

// Vela names the parts of an operator by extending its name. One that it names otherwise most
// likely belongs with the part before it.
void attribute_cycles(const std::vector<VelaLayer>& layers, OperatorSteps& steps) {
  if (steps.steps.empty()) return;
  size_t index = 0;
  for (const auto& [tensor, cycles] : layers) {
    for (std::string_view name = tensor; !name.empty(); name.remove_suffix(1)) {
      const auto found = steps.by_tensor.find(name);
      if (found == steps.by_tensor.end()) continue;
      index = found->second;
      break;
    }
    std::optional<std::int64_t>& total = steps.steps[index].estimated_cycles;
    if (cycles > 0) total = total.value_or(0) + cycles;
  }
}

/// Where our rules and the installed Vela differ, Vela is right.
std::vector<Placement> as_vela_placed(std::vector<Placement> placements, const VelaReport& report) {
  std::set<std::string> on_cpu;
  for (const auto& op : report.cpu_operators) on_cpu.insert(op.output);
  for (Placement& placement : placements) {
    if (!on_cpu.contains(placement.tensor)) {
      placement.why_on_cpu.reset();
    } else if (!placement.why_on_cpu) {
      placement.why_on_cpu = "Vela declined it";
    }
  }
  return placements;
}

class VelaEstimate final : public Executable {
 public:
  explicit VelaEstimate(Graph graph) : shaped_(shape_for(std::move(graph), kEthosName)) {}

  Schedule schedule() const override { return {steps_for(shaped_, shaped_.placements).steps}; }

  std::vector<Tensors> run(std::span<const Tensors> /*calls*/, Capture /*capture*/) override {
    fail("{} is only estimated, and cannot run. Use `strop bench`", kEthosName);
  }

  Measurement measure(const Tensors& /*inputs*/) override {
    VelaReport report = run_vela(shaped_.file.bytes);
    const std::vector<Placement> placements = as_vela_placed(shaped_.placements, report);
    for (const Placement& placement : placements) {
      ++(placement.why_on_cpu ? report.cost.cpu_operators : report.cost.npu_operators);
    }
    OperatorSteps steps = steps_for(shaped_, placements);
    attribute_cycles(report.layers, steps);

    Measurement measurement = {.schedule = {std::move(steps.steps)}, .cost = report.cost};
    measurement.notes = shaped_.notes;
    if (report.cost.cpu_operators > 0) {
      measurement.notes.push_back(fmt::format(
          "The estimate leaves out {} on the CPU. `strop convert --npu {}` says why they are there",
          counted(report.cost.cpu_operators, "operator"), kEthosName));
    }
    return measurement;
  }

 private:
  Shaped shaped_;
};

class EthosU55Target final : public Target {
 public:
  // What the NPU lacks stays on the CPU beside it.
  std::optional<std::string> why_unsupported(const Node& /*node*/) const override {
    return std::nullopt;
  }

  bool can_run() const override { return false; }

  std::unique_ptr<Executable> build(Graph graph) const override {
    return std::make_unique<VelaEstimate>(std::move(graph));
  }
};

}  // namespace

std::unique_ptr<Target> make_ethos_u55_target() { return std::make_unique<EthosU55Target>(); }

}  // namespace strop::npu
