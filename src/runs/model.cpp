#include "runs/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runs/graph_text.h"
#include "support/text.h"

namespace strop::runs {
namespace {

template <typename Number>
void add_cost(Costs& costs, const Quantity& quantity, std::optional<Number> value) {
  if (value) costs.push_back({&quantity, static_cast<double>(*value)});
}

// An exact result has no ratio of signal to noise that could be stored.
template <typename Outputs>
void add_least_snr(Costs& costs, const Quantity& quantity, const Outputs& outputs) {
  double least = INFINITY;
  for (const auto& output : outputs) least = std::min(least, output.snr_db);
  if (std::isfinite(least)) costs.push_back({&quantity, least});
}

// Another implementation is a change, even where the target's text does not name it.
std::string code_of(const Step& step) {
  if (contains(step.code, step.implementation)) return step.code;
  return fmt::format("// {}\n{}", step.implementation, step.code);
}

Kernel kernel_of(const Step& step) {
  Kernel kernel = {.name = step.name,
                   .layer = RecordedLayer{.code = code_of(step),
                                          .operators = join(step.kinds, ", "),
                                          .nodes = step.nodes,
                                          .sources = step.sources,
                                          .implementation = step.implementation}};
  // Where cycles are estimated, the time only restates them.
  if (!step.estimated_cycles) add_cost(kernel.costs, kTime, step.median_ms);
  add_cost(kernel.costs, kInstructions, step.instructions);
  add_cost(kernel.costs, kCycles, step.estimated_cycles);
  add_cost(kernel.costs, kRam, std::optional(step.ram_bytes));
  add_cost(kernel.costs, kFlash, step.flash_bytes);
  return kernel;
}

// The step that does only the node at `position`.
Step step_of_node(const Step& whole, size_t position) {
  return {.name = whole.implementation + ":" + whole.nodes[position],
          .implementation = whole.implementation,
          .nodes = {whole.nodes[position]},
          .kinds = {whole.kinds.at(position)},
          .sources = whole.node_plans[position].sources,
          .code = whole.node_plans[position].line,
          .ram_bytes = whole.ram_bytes};
}

// A library may run a whole network as one step. Its plan has a line for each node, and the library
// times its own operators, so it can be compared layer by layer all the same.
std::vector<Step> layers_in(const Step& step) {
  const bool is_timed_only_whole = step.median_ms && step.operators.empty();
  if (step.node_plans.size() < 2 || is_timed_only_whole) return {step};

  std::vector<Step> layers;
  std::map<std::string, size_t> position_of;
  for (size_t i = 0; i < step.node_plans.size(); ++i) {
    const Step& layer = layers.emplace_back(step_of_node(step, i));
    position_of.emplace(layer.sources.empty() ? layer.nodes.front() : layer.sources.front(), i);
  }
  for (const InnerOperator& inner : step.operators) {
    const auto found = position_of.find(inner.source);
    if (found == position_of.end()) continue;
    std::optional<double>& time = layers[found->second].median_ms;
    time = time.value_or(0) + inner.median_ms;
  }
  return layers;
}

// A target may add nodes of its own, such as copies, which `graph` does not have.
void add_digests(std::vector<Kernel>& kernels, const Graph& graph) {
  std::map<std::string_view, const Node*> by_name;
  for (const Node* node : graph.nodes()) by_name.emplace(node->name(), node);
  for (Kernel& kernel : kernels) {
    std::vector<const Node*> nodes;
    for (const std::string& name : kernel.layer->nodes) {
      if (by_name.contains(name)) nodes.push_back(by_name[name]);
    }
    if (!nodes.empty()) kernel.layer->digests = digests_of(nodes);
  }
}

// The name leaves the model's folder out, which is often a temporary one.
Test test_without_costs(const std::string& model, const std::string& target,
                        const Schedule& schedule, const Graph* graph) {
  const std::string file_name = std::filesystem::path(model).filename().string();
  Test test = {.name = file_name + " on " + target, .model = model, .arena = schedule.blocks};
  if (graph != nullptr) test.definition.emplace(interface_text(*graph), graph_text(*graph));
  std::vector<int> first_layers = {0};
  for (const Step& step : schedule.steps) {
    for (const Step& layer : layers_in(step)) test.kernels.push_back(kernel_of(layer));
    first_layers.push_back(static_cast<int>(test.kernels.size()));
  }
  if (graph != nullptr) add_digests(test.kernels, *graph);
  const auto first_layer_of = [&](int step) {
    return first_layers[std::clamp<std::ptrdiff_t>(step, 0, std::ssize(schedule.steps))];
  };
  for (ArenaBlock& block : test.arena) {
    block.first_step = first_layer_of(block.first_step);
    block.last_step = first_layer_of(block.last_step + 1) - 1;
  }
  return test;
}

}  // namespace

Test test_of(const Measurement& result) {
  Test test = test_without_costs(result.model, result.target, result.schedule, result.graph.get());
  if (result.verification && !result.verification->passed) test.outcome = Outcome::Failed;
  const int threads = result.platform.threads;
  if (threads > 1) test.name += fmt::format(" with {} threads", threads);
  for (const Quantity* quantity : kResultQuantities) {
    // A time that follows from the cycles only restates them.
    if (quantity == &kTime && !result.has(kTime, Method::Timed)) continue;
    if (const Cost* cost = find_cost(result.costs, *quantity))
      test.costs.push_back({quantity, cost->value});
  }
  if (result.quantization) add_least_snr(test.costs, kSnr, result.quantization->outputs);
  return test;
}

Test test_of(const Evaluation& result) {
  Test test = test_of(result.measurement.value());
  if (!result.is_acceptable()) test.outcome = Outcome::Failed;
  if (result.classification) {
    add_cost(test.costs, kAccuracy, result.classification->accuracy());
    add_cost(test.costs, kAgreement, result.classification->agreement());
  }
  if (result.is_quantized) add_least_snr(test.costs, kTestSnr, result.errors);
  return test;
}

Test test_of(const std::string& model, const std::string& target, const Schedule& schedule,
             const Graph* graph, const std::optional<QuantizationReport>& quantization) {
  Test test = test_without_costs(model, target, schedule, graph);
  add_cost(test.costs, kArena, std::optional(schedule.arena_bytes));
  if (quantization) add_least_snr(test.costs, kSnr, quantization->outputs);
  return test;
}

}  // namespace strop::runs
