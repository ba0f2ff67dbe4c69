#include "driver/verification.h"

#include <algorithm>
#include <cmath>

#include "driver/arrays.h"
#include "driver/call_results.h"
#include "driver/roundings.h"
#include "driver/signals.h"
#include "driver/suitable_calls.h"
#include "ir/ops/movement.h"
#include "ir/ops/svdf.h"
#include "reference/reference.h"
#include "results/difference.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::driver {
namespace {

using Results = std::vector<CallResults>;

// Two tensors that should agree, element by element.
struct Pairing {
  Tensor actual;
  Tensor expected;
  size_t output = 0;
  bool is_logits = false;  // They are the input of the softmax that gives the output.
};

Tensor as_reals(const Tensor& tensor) { return Tensor::of(tensor.shape(), tensor.to_floats()); }

// A stream's first calls give nothing of use, and one call may give too little to judge the size of
// an error by. So the later calls count as one.
Results of_use(const Model& model, Results calls) {
  if (!model.stream) return calls;
  std::vector<Tensors> flat;
  for (const auto& [outputs, logits] : std::span(calls).subspan(model.stream->calls_to_warm_up())) {
    Tensors& all = flat.emplace_back(outputs);
    for (const std::optional<Tensor>& found : logits) {
      if (found) all.push_back(*found);
    }
  }
  const Tensors stacks = stack_outputs(flat);
  auto next = stacks.begin();
  CallResults together = calls.front();
  for (Tensor& output : together.outputs) output = *next++;
  for (std::optional<Tensor>& found : together.logits) {
    if (found) found = *next++;
  }
  return {together};
}

// A pass may fold a softmax away, or bring one to the end. Its input then has no counterpart.
std::vector<Pairing> pair_up(const Results& actual, const Results& expected) {
  std::vector<Pairing> pairings;
  for (size_t call = 0; call < expected.size(); ++call) {
    for (size_t i = 0; i < expected[call].outputs.size(); ++i) {
      pairings.push_back({actual[call].outputs[i], expected[call].outputs[i], i});
      const std::optional<Tensor>& got = actual[call].logits[i];
      const std::optional<Tensor>& wanted = expected[call].logits[i];
      if (!got || !wanted) continue;
      pairings.push_back(got->type() == wanted->type()
                             ? Pairing{*got, *wanted, i, true}
                             : Pairing{as_reals(*got), as_reals(*wanted), i, true});
    }
  }
  return pairings;
}

// Fills all but the summary of a success.
Verification compare(const Results& actual, const Results& expected, const Graph& graph) {
  Verification verdict = {.passed = true, .exact = true};
  for (const Pairing& pairing : pair_up(actual, expected)) {
    const Difference difference = difference_between(pairing.actual, pairing.expected);
    verdict.exact &= difference.largest == 0;
    if (!pairing.is_logits) {
      verdict.max_difference = std::max(verdict.max_difference, difference.largest);
    }
    if (difference.mismatches == 0 || !verdict.passed) continue;
    verdict.passed = false;
    verdict.summary =
        fmt::format("in {}output '{}', {}", pairing.is_logits ? "the softmax's input for " : "",
                    graph.outputs()[pairing.output].name, difference.description);
  }
  return verdict;
}

// Which of the model's final softmaxes had their input compared, as the end of a sentence.
std::string claim_on_logits(const CallResults& actual, const CallResults& expected) {
  int softmaxes = 0;
  int compared = 0;
  for (size_t i = 0; i < expected.logits.size(); ++i) {
    softmaxes += actual.logits[i] || expected.logits[i] ? 1 : 0;
    compared += actual.logits[i] && expected.logits[i] ? 1 : 0;
  }
  if (compared == 0) return "";
  if (compared == softmaxes) return ", checked before the softmax too";
  return fmt::format(", checked before {} of the {} softmaxes too", compared, softmaxes);
}

std::string success_summary(const Verification& verdict, const Results& actual,
                            const Results& expected, std::string_view extent) {
  const std::string agreement =
      verdict.exact
          ? "the reference's bytes"
          : fmt::format("outputs within {:.2g} of the reference's", verdict.max_difference);
  return fmt::format("{} on {}{}", agreement, extent,
                     claim_on_logits(actual.front(), expected.front()));
}

// As a share of the largest expected magnitude, or 0 where there is no such share.
double share_of_error(const Tensor& actual, const Tensor& expected) {
  if (!expected.type().is_real() || largest_magnitude(expected) == 0) return 0;
  return difference_between(actual, expected).largest / largest_magnitude(expected);
}

// "0.012, or 0.31% of the largest". A saturated softmax hides any error, so its input's is added.
std::string size_of_error(const Verification& verdict, const Results& actual,
                          const Results& expected) {
  double in_outputs = 0;
  double in_logits = 0;
  for (const Pairing& pairing : pair_up(actual, expected)) {
    double& share = pairing.is_logits ? in_logits : in_outputs;
    share = std::max(share, share_of_error(pairing.actual, pairing.expected));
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
  return tensor.type().is_real() && tensor.type().elements() > 0 &&
         std::ranges::all_of(tensor.values<float>(), [](float value) { return std::isnan(value); });
}

bool has_output_of_only_nan(const CallResults& call) {
  return std::ranges::any_of(call.outputs, is_all_nan);
}

Results expected_results(const Build& build, std::span<const Tensors> calls) {
  Results results = reference_results(build.model().specification(), calls);
  for (auto& [outputs, logits] : results) {
    outputs = build.deployment().deployed_outputs(outputs);
    for (size_t i = 0; i < logits.size(); ++i) {
      if (std::optional<Tensor>& found = logits[i])
        found = build.deployment().in_layout_of_output(i, *found);
    }
  }
  return of_use(build.model(), std::move(results));
}

std::optional<Verification> fault_of_float_passes(const Model& model,
                                                  std::span<const Tensors> calls) {
  if (!model.calibrated) return std::nullopt;
  const Verification passes = compare(reference_results(model.calibrated->float_graph, calls),
                                      reference_results(model.as_read, calls), model.as_read);
  if (passes.passed) return std::nullopt;
  return blamed(passes, "the float passes changed the result");
}

// Holds the calls to the whole model, on as much of their signal as that takes.
std::optional<Verification> fault_of_streaming(const Model& model, std::span<const Tensors> calls) {
  const Stream& stream = *model.stream;
  const Tensors sample =
      part_of_signal(stream, signal_of_calls(stream, calls), 0, stream.source_steps);
  if (auto fault = fault_of_float_passes(model.whole(), {&sample, 1})) return fault;

  reference::Interpreter interpreter(model.specification());
  std::vector<Tensors> results;
  for (const Tensors& call : calls_of_signal(stream, sample)) {
    results.push_back(interpreter.run(call));
  }
  const Tensors actual = stream.is_window ? results.back() : lined_up(stream, results);
  Tensors expected = reference::run(model.whole().specification(), sample);
  for (size_t i = 0; i < stream.outputs.size(); ++i) {
    expected[i] = part_of(expected[i], stream.outputs[i].time_axis, 0, stream.outputs[i].length);
  }
  const std::vector<std::optional<Tensor>> no_logits(actual.size());
  const Verification verdict =
      compare({{actual, no_logits}}, {{expected, no_logits}}, model.as_read);
  if (verdict.passed) return std::nullopt;
  return blamed(verdict, "streaming changed the result");
}

// Nothing is returned for a target that is meant to compute as the reference does.
std::optional<Verification> verify_inexact_operators(Executable& executable,
                                                     std::span<const Tensors> calls) {
  std::optional<Verification> verdict;
  for (const Tensors& call : calls) {
    verdict = executable.verify_inexact_operators(call);
    if (!verdict || !verdict->passed) break;
  }
  return verdict;
}

// Nothing is returned unless the last bits of floats explain all that differs.
std::optional<Verification> verify_tipped_roundings(const Build& build, const Results& actual,
                                                    std::span<const Tensors> calls) {
  const Graph& graph = build.deployment().graph();
  const std::optional<Results> expected = results_with_roundings_of(build.target(), graph, calls);
  if (!expected || !compare(actual, of_use(build.model(), *expected), graph).passed)
    return std::nullopt;
  return Verification{.passed = true,
                      .summary = "a float's last bit tips a rounding, and all else agrees"};
}

bool is_from_state(const Graph& graph, const Value& value) {
  const Node* producer = value.producer();
  if (producer == nullptr) return std::ranges::count(graph.states(), &value, &State::current) > 0;
  return (producer->is<Slice>() || producer->is<Reshape>()) &&
         is_from_state(graph, producer->input(0));
}

// Enough for new rows to pass through the longest delay line, as far as that is quick.
int calls_for_states(const Model& model) {
  constexpr std::int64_t kLeastCalls = 4;
  constexpr std::int64_t kMostCalls = 300;
  constexpr std::int64_t kMacsOfAllCalls = 30'000'000;
  std::int64_t longest = 0;
  for (const Node* concat : model.optimized.nodes<Concat>()) {
    std::int64_t kept = 0;
    for (const Value* part : concat->inputs())
      kept += is_from_state(model.optimized, *part) ? part->type().elements() : 0;
    const std::int64_t fresh = concat->output().type().elements() - kept;
    if (fresh > 0) longest = std::max(longest, kept / fresh);
  }
  for (const Node* svdf : model.optimized.nodes<Svdf>()) {
    longest = std::max(longest, svdf->input(Svdf::kTimeWeights).shape().back());
  }
  return static_cast<int>(std::clamp(std::min(longest + 2, kMacsOfAllCalls / (model.macs + 1)),
                                     kLeastCalls, kMostCalls));
}

}  // namespace

std::vector<Tensors> usual_calls(const Model& model) {
  if (model.stream) return calls_of_samples(*model.stream, usual_calls(model.whole()));
  // The reference takes about a second for each few billion MACs.
  constexpr std::int64_t kManyMacs = 200'000'000;
  const bool has_state = !model.as_read.states().empty();
  const int count = has_state ? calls_for_states(model) : model.macs < kManyMacs ? 2 : 1;
  if (!model.calibrated) return suitable_calls(model.as_read, count);
  const std::vector<Tensors>& samples = model.calibrated->samples;
  std::vector<Tensors> calls(has_state ? count : std::min<size_t>(count, samples.size()));
  for (size_t call = 0; call < calls.size(); ++call) calls[call] = samples[call % samples.size()];
  return calls;
}

std::vector<Tensors> calls_or_usual(const Model& model, const NamedArrays& inputs) {
  if (inputs.empty()) return usual_calls(model);
  if (model.stream) return calls_of_signal(*model.stream, signal_of(model, inputs));
  if (hold_calls(inputs)) return stacked_calls(model, inputs, "--input");
  return {single_call(model, inputs)};
}

Verification verify_build(const Build& build, Executable& executable,
                          std::span<const Tensors> calls) {
  const Model& model = build.model();
  const Graph& graph = build.deployment().graph();
  show_progress("Running the reference");
  if (auto fault =
          model.stream ? fault_of_streaming(model, calls) : fault_of_float_passes(model, calls)) {
    return *fault;
  }
  const Results expected = expected_results(build, calls);
  if (std::ranges::all_of(expected, has_output_of_only_nan)) {
    return {
        .summary =
            "the model itself gives only NaN here, which proves nothing; give it a real --input",
        .is_inconclusive = true};
  }

  std::vector<Tensors> inputs;
  for (const Tensors& call : calls) inputs.push_back(build.deployment().deployed_inputs(call));
  Results actual;
  for (const Tensors& captured : executable.run(inputs, Capture::OutputsAndLogits)) {
    actual.push_back(sort_out(graph, captured));
  }
  actual = of_use(model, std::move(actual));
  Verification verdict = compare(actual, expected, graph);
  if (verdict.passed) {
    verdict.summary = success_summary(verdict, actual, expected,
                                      counted(std::ssize(calls), model.stream ? "call" : "input"));
    return verdict;
  }

  const Verification passes =
      compare(of_use(model, reference_results(graph, inputs)), expected, graph);
  if (!passes.passed) return blamed(verdict, "the passes changed the result");
  std::optional<Verification> in_parts = verify_inexact_operators(executable, inputs);
  if (!in_parts) in_parts = verify_tipped_roundings(build, actual, inputs);
  if (!in_parts) return verdict;
  verdict.passed = in_parts->passed;
  verdict.summary = fmt::format("{}; against the reference, the outputs differ by up to {}",
                                in_parts->summary, size_of_error(verdict, actual, expected));
  return verdict;
}

}  // namespace strop::driver
