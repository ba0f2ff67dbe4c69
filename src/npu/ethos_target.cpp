// The Ethos-U targets: Vela estimates a model, and compiles it for the device.

#include <algorithm>
#include <set>

#include "npu/npu.h"
#include "npu/tflite_target.h"
#include "npu/vela.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::npu {
namespace {

// A step for each operator of the file, but for those that handle variables.
std::vector<Step> steps_for(const Shaped& shaped, const std::vector<OperatorPlacement>& placements,
                            std::span<const VelaLayer> layers) {
  std::vector<Step> by_operator(placements.size());
  for (size_t i = 0; i < placements.size(); ++i) {
    const Node* node = shaped.file.operators[i].node;
    if (node == nullptr) continue;
    const OperatorPlacement& placement = placements[i];
    const std::string implementation =
        (placement.why_on_cpu ? "cpu/" : "npu/") + placement.tflite_operator;
    Step& step = by_operator[i] = make_step(implementation, {&node, 1});
    if (!placement.why_on_cpu) continue;
    step.notes.push_back("on the CPU: " + *placement.why_on_cpu);
    step.untuned_nodes[node->name()] = *placement.why_on_cpu;
  }
  for (const VelaLayer& layer : layers) {
    require(layer.operator_index < by_operator.size(),
            "Vela names an operator that the file lacks");
    Step& step = by_operator[layer.operator_index];
    step.estimated_cycles = step.estimated_cycles.value_or(0) + layer.cycles;
    step.ram_bytes = std::max(step.ram_bytes, layer.ram_bytes);
  }
  std::erase_if(by_operator, [](const Step& step) { return step.nodes.empty(); });
  return by_operator;
}

std::int64_t cycles_for_state(const Shaped& shaped, std::span<const VelaLayer> layers) {
  std::int64_t cycles = 0;
  for (const VelaLayer& layer : layers) {
    if (shaped.file.operators[layer.operator_index].node == nullptr) cycles += layer.cycles;
  }
  return cycles;
}

/// Where our rules and the installed Vela differ, Vela is right.
std::vector<OperatorPlacement> as_vela_placed(std::vector<OperatorPlacement> placements,
                                              const VelaReport& report) {
  std::set<std::string> on_cpu;
  for (const auto& op : report.cpu_operators) on_cpu.insert(op.output);
  for (OperatorPlacement& placement : placements) {
    if (placement.tensor.empty()) continue;
    // Vela renames the bools that the CPU computes for the U85.
    if (!on_cpu.contains(placement.tensor) && !on_cpu.contains(placement.tensor + "_int8")) {
      placement.why_on_cpu.reset();
    } else if (!placement.why_on_cpu) {
      placement.why_on_cpu = "Vela declined it";
    }
  }
  return placements;
}

class EthosExecutable final : public TfliteExecutable {
 public:
  EthosExecutable(Graph graph, const Ethos& ethos, Goal goal, const Budget& budget,
                  ArtifactOptions wanted)
      : TfliteExecutable(std::move(graph), ethos.name),
        ethos_(ethos),
        goal_(goal),
        budget_(budget),
        wanted_(std::move(wanted)) {}

  Schedule schedule() const override { return {steps_for(shaped(), shaped().placements, {})}; }

  std::optional<std::string> why_cannot_run() const override {
    return "strop has no emulator of an Ethos-U";
  }

  Artifact artifact() const override {
    Artifact artifact = TfliteExecutable::artifact();
    if (!wanted_.is_for_device) return artifact;
    VelaReport report = best_vela_plan(ethos_, shaped().file.bytes, goal_, budget_);
    artifact.bound = {report.cost.ram_bytes, std::ssize(report.file)};
    artifact.compiler = describe_vela(ethos_);
    artifact.placements = as_vela_placed(std::move(artifact.placements), report);
    artifact.files = {{wanted_.name + std::string(Ethos::kCompiledSuffix), std::move(report.file)}};
    return artifact;
  }

  Measurement measure(const Tensors& /*inputs*/) override {
    const VelaReport report = best_vela_plan(ethos_, shaped().file.bytes, goal_, budget_);
    Offload offload = {.tool = "Vela", .estimator = describe_vela(ethos_)};
    const std::vector<OperatorPlacement> placements = as_vela_placed(shaped().placements, report);
    for (const OperatorPlacement& placement : placements) {
      ++(placement.why_on_cpu ? offload.cpu_operators : offload.npu_operators);
    }

    const VelaReport call = main_subgraph_of(ethos_, shaped().file.bytes, report);
    Measurement measurement = {.schedule = {steps_for(shaped(), placements, call.layers)},
                               .platform = {.clock_mhz = report.cost.clock_mhz},
                               .offload = offload};
    measurement.add_cycles(call.cost.estimated_cycles, Method::Estimated);
    measurement.add_count(kRam, report.cost.ram_bytes, Method::Estimated);
    measurement.add_count(kFlash, report.cost.flash_bytes, Method::Estimated);
    measurement.notes = shaped().notes;
    if (const std::int64_t cycles = cycles_for_state(shaped(), call.layers); cycles > 0) {
      measurement.notes.push_back(
          fmt::format("{} of the cycles read and write the state, and belong to no layer",
                      with_commas(cycles)));
    }
    if (!report.flags.empty()) {
      measurement.notes.push_back(
          fmt::format("To get this plan from Vela, give it `{}`", join(report.flags, " ")));
    }
    if (offload.cpu_operators > 0) {
      measurement.notes.push_back(fmt::format(
          "The estimate leaves out {} on the CPU. `strop convert --npu {}` says why they are there",
          counted(offload.cpu_operators, "operator"), ethos_.name));
    }
    return measurement;
  }

 private:
  const Ethos& ethos_;
  Goal goal_;
  Budget budget_;
  ArtifactOptions wanted_;
};

class EthosTarget final : public Target {
 public:
  EthosTarget(const Ethos& ethos, Goal goal, const Budget& budget)
      : ethos_(ethos), goal_(goal), budget_(budget) {}

  // What the NPU lacks stays on the CPU beside it.
  std::optional<std::string> why_unsupported(const Node& /*node*/) const override {
    return std::nullopt;
  }

  std::unique_ptr<Executable> build(Graph graph, const ArtifactOptions& wanted) const override {
    require(!wanted.self_test,
            "--with-benchmark adds a self-test to C, and {} gets a TFLite file. Leave it out, and "
            "time the file with your runtime's profiler",
            ethos_.name);
    require(!std::filesystem::path(wanted.name).has_parent_path() && !wanted.name.empty(),
            "--name '{}' is not the name of a file. Give the folder with -o",
            printable(wanted.name));
    return std::make_unique<EthosExecutable>(std::move(graph), ethos_, goal_, budget_, wanted);
  }

 private:
  const Ethos& ethos_;
  Goal goal_;
  Budget budget_;
};

}  // namespace

std::unique_ptr<Target> make_ethos_target(const Ethos& ethos, Goal goal, const Budget& budget) {
  return std::make_unique<EthosTarget>(ethos, goal, budget);
}

}  // namespace strop::npu
