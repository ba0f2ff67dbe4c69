#include "npu/npu.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "ir/ops/fourier.h"
#include "ir/recurrence.h"
#include "npu/ethos.h"
#include "npu/rules.h"
#include "npu/shaping.h"
#include "passes/pipeline.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::npu {
namespace {

namespace tflite = formats::tflite;

// What each of the NPUs has. Their own rules add others, and set limits.
// clang-format off
constexpr auto kUsualBuiltins = std::to_array<std::string_view>({
    "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL",
    "AVERAGE_POOL_2D", "MAX_POOL_2D", "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "SOFTMAX",
    "ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM", "PRELU",
    "ABS", "EXP", "LOG", "RSQRT", "LOGISTIC", "TANH", "HARD_SWISH", "LEAKY_RELU", "RELU", "RELU6",
    "CONCATENATION", "PAD", "PADV2", "MIRROR_PAD", "RESHAPE", "RESIZE_BILINEAR",
    "SLICE", "TRANSPOSE",
});
// clang-format on

constexpr std::string_view kNeutron = "neutron";

std::optional<Rules> rules_of(std::string_view npu) {
  if (npu.empty()) return std::nullopt;
  if (npu == kNeutron) return neutron_rules();
  for (const Ethos& ethos : all_ethos()) {
    if (ethos.name == npu) return ethos.rules();
  }
  fail("there is no NPU '{}'. Choose from {}", npu, join(npu_names(), ", "));
}

Objection objection_to(const tflite::WrittenOperator& op, const Rules& rules) {
  const auto is_float = [](const Value* value) { return value->type().is_real(); };
  if (std::ranges::any_of(op.node->inputs(), is_float) || is_float(&op.node->output())) {
    return "it works on float32, and the NPU on integers only";
  }
  const auto capability = std::ranges::find(rules.capabilities, op.builtin, &Capability::builtin);
  const bool is_listed = capability != rules.capabilities.end();
  if (!is_listed && std::ranges::count(kUsualBuiltins, op.builtin) == 0) {
    return "the NPU has no such operator";
  }
  if (Objection objection = rules.check_types(op.builtin, *op.node)) return objection;
  return is_listed && capability->limits != nullptr ? capability->limits(*op.node) : std::nullopt;
}

Objection objection_to_variable(std::string_view builtin, const State& state, const Rules& rules) {
  if (!rules.holds_variables) return "variables live on the CPU";
  if (builtin == "CALL_ONCE") return "the CPU has the variables set to their initial values, once";
  if (state.current->type().is_real()) return "the NPU holds only variables of integers";
  return std::nullopt;
}

std::vector<OperatorPlacement> place(const Graph& graph, const tflite::Written& file,
                                     const std::optional<Rules>& rules) {
  std::vector<OperatorPlacement> placements;
  // Each operator that handles variables comes once for each, in their order.
  const std::vector<State> variables = tflite::variables_of(graph);
  std::map<std::string_view, size_t> states_handled;
  for (const tflite::WrittenOperator& op : file.operators) {
    Objection objection = "no NPU was named";
    if (rules && op.node != nullptr) {
      objection = objection_to(op, *rules);
    } else if (rules) {
      objection =
          objection_to_variable(op.builtin, variables[states_handled[op.builtin]++], *rules);
    }
    placements.push_back({.name = op.node != nullptr ? op.node->name() : op.output,
                          .source = op.node != nullptr ? op.node->source() : op.output,
                          .tflite_operator = op.builtin,
                          .tensor = op.output,
                          .why_on_cpu = std::move(objection)});
  }
  return placements;
}

// With constant weights, legalizing has a better way.
bool is_transposed_with_runtime_weights(const Node& node) {
  return node.is<ConvTranspose>() && needs_constant_parameters(node);
}

}  // namespace

Objection needs_constant_parameters(const Node& node) {
  if (std::ranges::all_of(node.inputs().subspan(1), &Value::constant)) return std::nullopt;
  return "its weights or its bias arrive at run time";
}

bool is_depthwise(const Node& conv) {
  return conv.as<Conv>().groups > 1 && conv.input(1).shape().back() == 1;
}

Shaped shape_for(Graph graph, std::string_view npu) {
  const std::optional<Rules> rules = rules_of(npu);
  const tflite::Dialect dialect = rules ? rules->dialect : tflite::Dialect{.packs_int4 = true};
  passes::require_2d_windows(graph);
  // TFLite's own transform takes only powers of two, and TFLite Micro lacks it.
  if (has_fft(graph)) passes::optimize_for(graph, {.ffts = false, .cells = false});
  unroll_recurrent_layers(graph);
  passes::split_groups(graph, is_transposed_with_runtime_weights);
  std::vector<std::string> notes = tflite::legalize(graph, dialect);
  if (rules) {
    // Only now, since legalizing turns grouped transposed convolutions into ordinary ones.
    passes::split_groups(graph, rules->splits_groups);
    tflite::legalize(graph, dialect);
  }

  tflite::Written file = tflite::write(graph);
  // An unrolled layer has a node for each of its steps, and they all have the same to say.
  std::unordered_set<std::string> said;
  std::erase_if(notes, [&](const std::string& note) { return !said.insert(note).second; });
  std::vector<OperatorPlacement> placements = place(graph, file, rules);
  return {std::move(graph), std::move(file), std::move(placements), std::move(notes)};
}

std::vector<std::string> npu_names() {
  std::vector<std::string> names = {std::string(kNeutron)};
  for (const Ethos& ethos : all_ethos()) names.push_back(ethos.name);
  return names;
}

}  // namespace strop::npu
