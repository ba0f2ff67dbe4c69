#include "driver/verification.h"

#include <algorithm>
#include <cmath>

#include "driver/arrays.h"
#include "ir/logits.h"
#include "ir/ops/binary.h"
#include "ir/ops/unary.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"
#include "target/difference.h"

namespace strop::driver {
namespace {

// For each call: the outputs, then the inputs of the final softmaxes.
using Results = std::vector<Tensors>;

Results reference_results(const Graph& graph, std::span<const Tensors> calls) {
  Graph probed = graph.clone();
  for (Value* logits : final_logits(probed)) probed.add_output(logits->name(), *logits);
  reference::Interpreter interpreter(probed);
  Results results;
  for (const Tensors& inputs : calls) results.push_back(interpreter.run(inputs));
  return results;
}

// The passes may change the layout of a softmax's input. Its outputs still check the places.
Tensor sorted_reals(const Tensor& tensor) {
  std::vector<float> reals = tensor.to_floats();
  std::ranges::sort(reals, [](float a, float b) { return std::strong_order(a, b) < 0; });
  return Tensor::of({std::ssize(reals)}, reals);
}

Difference logits_difference(const Tensor& actual, const Tensor& expected) {
  if (actual.type().elements() != expected.type().elements()) {
    return {1, 0, "it has another size"};
  }
  if (actual.type() == expected.type()) {
    Difference in_place = difference_between(actual, expected);
    if (in_place.mismatches == 0) return in_place;
  }
  return difference_between(sorted_reals(actual), sorted_reals(expected));
}

// A pass may fold a softmax away, or bring one to the end. Then only outputs can be paired.
size_t paired_count(const Tensors& actual, const Tensors& expected, const Graph& graph) {
  return actual.size() == expected.size() ? expected.size() : graph.outputs().size();
}

// Fills all but the summary of a success.
Verification compare(const Results& actual, const Results& expected, const Graph& graph) {
  const size_t output_count = graph.outputs().size();
  Verification verdict = {.passed = true, .exact = true};
  for (size_t call = 0; call < expected.size(); ++call) {
    for (size_t i = 0; i < paired_count(actual[call], expected[call], graph); ++i) {
      const bool is_output = i < output_count;
      const Difference difference = is_output
                                        ? difference_between(actual[call][i], expected[call][i])
                                        : logits_difference(actual[call][i], expected[call][i]);
      verdict.exact &= difference.largest == 0 && difference.mismatches == 0;
      if (is_output) verdict.max_difference = std::max(verdict.max_difference, difference.largest);
      if (difference.mismatches == 0 || !verdict.passed) continue;
      verdict.passed = false;
      verdict.summary = fmt::format(
          "in {}, {}",
          is_output ? "output '" + graph.outputs()[i].name + "'" : "the softmax's input",
          difference.description);
    }
  }
  return verdict;
}

std::string success_summary(const Verification& verdict, const Results& results,
                            const Graph& graph) {
  const std::string agreement =
      verdict.exact
          ? "the reference's bytes"
          : fmt::format("outputs within {:.2g} of the reference's", verdict.max_difference);
  return fmt::format(
      "{} on {}{}", agreement, counted(std::ssize(results), "input"),
      results.front().size() > graph.outputs().size() ? ", checked before the softmax too" : "");
}

// As a share of the largest expected magnitude, or 0 where there is no such share.
double share_of_error(const Tensor& actual, const Tensor& expected) {
  if (!expected.type().is_float() || largest_magnitude(expected) == 0) return 0;
  const Difference difference = actual.type() == expected.type()
                                    ? difference_between(actual, expected)
                                    : logits_difference(actual, expected);
  return difference.largest / largest_magnitude(expected);
}

// "0.012, or 0.31% of the largest". A saturated softmax hides any error, so its input's is added.
std::string size_of_error(const Verification& verdict, const Results& actual,
                          const Results& expected, const Graph& graph) {
  const size_t output_count = graph.outputs().size();
  double in_outputs = 0;
  double in_logits = 0;
  for (size_t call = 0; call < expected.size(); ++call) {
    for (size_t i = 0; i < paired_count(actual[call], expected[call], graph); ++i) {
      double& share = i < output_count ? in_outputs : in_logits;
      share = std::max(share, share_of_error(actual[call][i], expected[call][i]));
    }
  }
  std::string text = fmt::format("{:.3g}", verdict.max_difference);
  if (in_outputs > 0) text += fmt::format(", or {:.3g}% of the largest", 100 * in_outputs);
  if (in_logits > 0) text += fmt::format(", and by {:.3g}% before the softmax", 100 * in_logits);
  return text;
}

Verification blamed(Verification verdict, std::string_view culprit) {
  verdict.summary = fmt::format("{}: {}", culprit, verdict.summary);
  return verdict;
}

bool is_all_nan(const Tensor& tensor) {
  return tensor.type().is_float() && tensor.type().elements() > 0 &&
         std::ranges::all_of(tensor.values<float>(), [](float value) { return std::isnan(value); });
}

bool needs_positive_input(const Node* node) {
  using enum Unary::Kind;
  if (const auto* unary = node->get_if<Unary>()) {
    return unary->kind == Log || unary->kind == Sqrt || unary->kind == Rsqrt;
  }
  const auto* binary = node->get_if<Binary>();
  return binary != nullptr && binary->kind == Binary::Kind::Pow;
}

bool gives_nan(const Graph& graph, const Tensors& inputs) {
  if (std::ranges::none_of(graph.nodes(), needs_positive_input)) return false;
  return std::ranges::any_of(reference::run(graph, inputs), [](const Tensor& output) {
    return std::ranges::any_of(output.to_floats(), [](float value) { return std::isnan(value); });
  });
}

Results expected_results(const Build& build, std::span<const Tensors> calls) {
  Results results = reference_results(build.model().specification(), calls);
  for (Tensors& tensors : results) {
    std::ranges::move(build.deployment().deployed_outputs(tensors), tensors.begin());
  }
  return results;
}

}  // namespace

std::vector<Tensors> usual_calls(const Model& model) {
  // The reference takes about a second for each few billion MACs.
  constexpr std::int64_t kManyMacs = 200'000'000;
  const int count = !model.as_read.states().empty() ? 4 : model.macs < kManyMacs ? 2 : 1;
  if (!model.calibrated) {
    std::vector<Tensors> calls = seeded_calls(model.as_read, count);
    return gives_nan(model.as_read, calls.front()) ? positive_calls(model.as_read, count) : calls;
  }
  const std::vector<Tensors>& samples = model.calibrated->samples;
  return {samples.begin(), samples.begin() + std::min<std::int64_t>(count, std::ssize(samples))};
}

Verification verify_build(const Build& build, Executable& executable,
                          std::span<const Tensors> calls) {
  const Model& model = build.model();
  const Graph& graph = build.deployment().graph();
  show_progress("Running the reference");
  if (model.calibrated) {
    const Verification passes = compare(reference_results(model.calibrated->float_graph, calls),
                                        reference_results(model.as_read, calls), graph);
    if (!passes.passed) return blamed(passes, "the float passes changed the result");
  }
  const Results expected = expected_results(build, calls);
  if (std::ranges::all_of(
          expected, [](const Tensors& call) { return std::ranges::any_of(call, is_all_nan); })) {
    return {
        .summary =
            "the model itself gives only NaN here, which proves nothing; give it a real --input"};
  }

  std::vector<Tensors> inputs;
  for (const Tensors& call : calls) inputs.push_back(build.deployment().deployed_inputs(call));
  const Results actual = executable.run(inputs, Capture::OutputsAndLogits);
  Verification verdict = compare(actual, expected, graph);
  if (verdict.passed) {
    verdict.summary = success_summary(verdict, expected, graph);
    return verdict;
  }

  const Verification passes = compare(reference_results(graph, inputs), expected, graph);
  if (!passes.passed) return blamed(verdict, "the passes changed the result");
  for (const Tensors& call : inputs) {
    const std::optional<Verification> by_operator = executable.verify_inexact_operators(call);
    if (!by_operator) return verdict;
    verdict.passed = by_operator->passed;
    verdict.summary =
        fmt::format("{}; against the reference, the outputs differ by up to {}",
                    by_operator->summary, size_of_error(verdict, actual, expected, graph));
    if (!verdict.passed) break;
  }
  return verdict;
}

}  // namespace strop::driver
