#include "report/layers.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "support/text.h"

namespace strop::report {
namespace {

// `Part` is a step or an operator inside one.
template <typename Part>
std::optional<double> milliseconds_of(const Part& part, const Measurement& result) {
  const std::optional<double>& clock_mhz = result.platform.clock_mhz;
  if (part.estimated_cycles && clock_mhz)
    return milliseconds_at(*clock_mhz, *part.estimated_cycles);
  if (!result.has(kTime, Method::Timed)) return std::nullopt;
  return part.median_ms;
}

// The entries of `by_node` for the nodes that do the step's work. A reshape that rides along with
// other nodes does none.
std::vector<std::string> of_working_nodes(const Step& step,
                                          const std::vector<std::string>& by_node) {
  std::vector<std::string> kept;
  for (size_t i = 0; i < by_node.size(); ++i) {
    if (step.kinds[i] != Reshape::name()) kept.push_back(by_node[i]);
  }
  return kept.empty() ? by_node : kept;
}

}  // namespace

std::vector<LayerRow> layers_of(const Measurement& result) {
  std::vector<LayerRow> layers;
  for (const Step& step : result.schedule.steps) {
    for (const InnerOperator& inner : step.operators) {
      layers.push_back({&step,
                        inner.name,
                        inner.kind,
                        inner.source,
                        inner.inputs,
                        inner.outputs,
                        inner.macs,
                        milliseconds_of(inner, result),
                        inner.instructions,
                        inner.is_float,
                        {inner.node}});
      layers.back().cycles = inner.estimated_cycles.value_or(0);
      layers.back().waits = inner.waits;
    }
    if (step.operators.empty()) {
      layers.push_back({&step, step.nodes.empty() ? step.name : step.nodes.front(), kind_of(step),
                        source_of(step), step.inputs, step.outputs, step.macs,
                        milliseconds_of(step, result), step.instructions, step.is_float,
                        of_working_nodes(step, step.nodes)});
      layers.back().cycles = step.estimated_cycles.value_or(0);
      layers.back().waits = step.waits;
      if (result.has(kCycles, Method::OnBoard)) layers.back().expected_cycles = step.planned_cycles;
    }
  }

  double total = 0;
  for (const LayerRow& layer : layers) total += layer.milliseconds.value_or(0);
  const double peak = result.platform.peak_gmacs * 1e6;  // MACs in a millisecond.
  for (LayerRow& layer : layers) {
    const double milliseconds = layer.milliseconds.value_or(0);
    if (milliseconds <= 0) continue;
    layer.share = milliseconds / total;
    if (layer.macs > 0 && peak > 0) {
      layer.share_of_peak = static_cast<double>(layer.macs) / milliseconds / peak;
    }
  }
  return layers;
}

std::vector<LayerRow> costliest(std::vector<LayerRow> layers, size_t count) {
  std::vector<size_t> order(layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return -layers[index].share; });
  order.resize(std::min(count, order.size()));
  std::ranges::sort(order);

  std::vector<LayerRow> kept;
  kept.reserve(order.size());
  for (const size_t index : order) kept.push_back(std::move(layers[index]));
  return kept;
}

std::string kind_of(const Step& step) {
  constexpr size_t kMostSpelledOut = 3;
  const std::vector<std::string> kinds = of_working_nodes(step, step.kinds);
  if (kinds.size() <= kMostSpelledOut) return join(kinds, "+");
  // Attention begins with the moves and scales of its inputs, which do not say what it is.
  const auto product = std::ranges::find(kinds, MatMul::name());
  return (product != kinds.end() ? *product : kinds.front()) + "+" +
         std::to_string(kinds.size() - 1);
}

std::string source_of(const Step& step) {
  if (!step.sources.empty()) return step.sources.front();
  return step.nodes.empty() ? step.name : step.nodes.front();
}

}  // namespace strop::report
