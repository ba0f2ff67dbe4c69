#include "cpu/providers/xnnpack/xnnpack_provider.h"

#include <algorithm>

#include "cpu/providers/cost.h"
#include "cpu/providers/xnnpack/operators.h"
#include "cpu/providers/xnnpack/runtime.h"
#include "ir/ops/conv.h"
#include "ir/ops/normalization.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::cpu {
namespace {

constexpr char kImplementation[] = "subgraph";

// It keeps a pointer for each tap of each window, which a few bytes of a file can make gigabytes.
bool needs_huge_table(const Node& node) {
  constexpr double kMostPointers = 1 << 27;
  const Access access = node.access();
  double pointers = 1;
  for (const SlidingAxis& axis : access.windows) {
    pointers *= static_cast<double>(axis.taps) * static_cast<double>(axis.output);
  }
  return pointers > kMostPointers;
}

// XNNPACK checks attributes when a node is defined, but scales only when it packs the weights.
void try_out(const Node& node, const Settings& settings) {
  if (node.output().type().is_float32() || settings.takes_only_exact) {
    xnnpack::Subgraph::try_defining(node);
  } else {
    const xnnpack::Runtime packed({&node}, nullptr);
  }
}

std::int64_t groups_of(const Node& node) {
  if (const auto* conv = node.get_if<Conv>()) return conv->groups;
  const auto* transposed = node.get_if<ConvTranspose>();
  return transposed != nullptr ? transposed->groups : 1;
}

bool has_avx512() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

// Its tiles take as long for fewer rows or columns than they hold.
double padded_macs(const Node& node, bool is_depthwise) {
  constexpr std::int64_t kTileRows = 4;
  if (node.macs() == 0) return 0;
  const bool is_float_product = node.output().type().is_float32() && !is_depthwise;
  const std::int64_t tile_columns = is_float_product && has_avx512() ? 32 : 16;
  const std::int64_t channels = node.output().shape().back();
  const std::int64_t rows = node.output().type().elements() / channels;
  const std::int64_t columns = channels / (is_depthwise ? 1 : groups_of(node));
  return static_cast<double>(node.macs()) *
         static_cast<double>(std::max(rows, kTileRows) * round_up(columns, tile_columns)) /
         static_cast<double>(rows * columns);
}

double xnnpack_cost_ns(const Node& node) {
  constexpr double kOperatorNs = 100;
  constexpr double kOperationsPerElement = 10;
  constexpr double kLayerNormPasses = 6;
  const bool is_depthwise = node.is<Conv>() &&
                            node.as<Conv>().groups == node.output().shape().back() &&
                            node.input(1).shape().back() == 1;
  const double efficiency = is_depthwise ? 0.25 : 0.7;
  const double integer_gain = node.output().type().is_float32() ? 1 : 1.25;
  const double passes = node.is<LayerNorm>() ? kLayerNormPasses : 1;
  const double operations =
      padded_macs(node, is_depthwise) + kOperationsPerElement * elements_touched(node);
  return passes * (kOperatorNs +
                   estimate_ns({operations, efficiency * integer_gain, bytes_touched({&node})}));
}

Deviation deviation_of(const Node& node) {
  if (node.output().type().is_float32() || xnnpack::only_moves_elements(node)) return {};
  return {
      .note =
          "XNNPACK rounds int8 in its own way: each operator may be off by 1, and that adds up. "
          "Without --prefer, the host gives the bytes that a microcontroller gives.",
      .units = 1};
}

class XnnpackProvider final : public Provider {
 public:
  std::string_view name() const override { return "xnnpack"; }
  std::vector<std::string> implementations() const override { return {kImplementation}; }

  Response consider(const Node& node, const Settings& settings) const override {
    if (needs_huge_table(node)) {
      return {.refusals = {{kImplementation, "its table of windows would take over 1 GiB"}}};
    }
    try {
      try_out(node, settings);
    } catch (const xnnpack::Unfit& unfit) {
      return {.refusals = {{kImplementation, unfit.reason}}};
    }
    const auto prepare = [this, &node](Resources& resources) {
      return prepare_joined({&node}, resources);
    };
    return {
        .offers = {{kImplementation, {&node}, xnnpack_cost_ns(node), deviation_of(node), prepare}}};
  }

  bool joins_offers() const override { return true; }

  std::unique_ptr<Kernel> prepare_joined(const Nodes& nodes, Resources& resources) const override {
    for (const Value* input : outside_inputs(nodes)) {
      if (input->constant() != nullptr) resources.weights.count_outside(input->type().bytes());
    }
    try {
      return std::make_unique<xnnpack::Runtime>(nodes, resources.threads.as_pthreadpool());
    } catch (const xnnpack::Unfit& unfit) {
      fail("{}. Choose another provider with --prefer", unfit.reason);
    }
  }
};

}  // namespace

std::shared_ptr<const Provider> make_xnnpack_provider() {
  return std::make_shared<XnnpackProvider>();
}

}  // namespace strop::cpu
