#include "driver/jobs/eval.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <span>

#include "driver/arrays.h"
#include "driver/classes.h"
#include "driver/destination.h"
#include "driver/jobs/bench.h"
#include "driver/jobs/run.h"
#include "driver/signals.h"
#include "driver/streaming.h"
#include "driver/verification.h"
#include "quantize/tally.h"
#include "report/eval.h"
#include "results/difference.h"
#include "runs/record.h"
#include "support/error.h"
#include "support/output.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

// The reference is slow, so it checks only the first samples. The second shows a state's effect.
constexpr size_t kVerifiedSamples = 2;

bool has_quantized_layer(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [](const Node* node) { return node->output().type().is_quantized(); });
}

// Null for a model that came quantized.
const Graph* float_form_of(const Model& model) {
  if (model.calibrated) return &model.calibrated->float_graph;
  return has_quantized_layer(model.optimized) ? nullptr : &model.optimized;
}

Tensors stacks_on_host(const Graph& graph, std::span<const Tensors> calls,
                       std::span<const size_t> restarts) {
  const std::unique_ptr<Target> host = find_target(kHost, Job::Run).make({});
  return stack_outputs(run_restarting(*host->build(graph.clone(), {}), calls, restarts));
}

std::vector<Tensors> results_on_target(const Deployment& deployment, Executable& executable,
                                       std::vector<Tensors> calls,
                                       std::span<const size_t> restarts = {}) {
  for (Tensors& inputs : calls) inputs = deployment.deployed_inputs(inputs);
  std::vector<Tensors> results = run_restarting(executable, calls, restarts);
  for (Tensors& outputs : results) outputs = deployment.source_outputs(outputs);
  return results;
}

// Each sample is a signal of its own. A window's result does not depend on what came before it, so
// all windows can go through in one run.
std::vector<Tensors> results_of_streams(const Build& build, Executable& executable,
                                        std::span<const Tensors> samples) {
  const Stream& stream = *build.model().stream;
  std::vector<Tensors> results;
  if (stream.is_window) {
    const std::vector<Tensors> all =
        results_on_target(build.deployment(), executable, calls_of_samples(stream, samples));
    for (size_t i = 1; i <= samples.size(); ++i) {
      results.push_back(all[i * stream.calls_to_fill_window() - 1]);
    }
    return results;
  }
  const Model ending = ending_after(build.model(), stream.source_steps);
  const Build ending_build(ending, build.row(), build.options());
  const std::unique_ptr<Executable> ending_executable = ending_build.executable();
  for (const Tensors& sample : samples) {
    results.push_back(
        lined_up(*ending.stream, results_on_target(ending_build.deployment(), *ending_executable,
                                                   calls_of_signal(*ending.stream, sample))));
  }
  return results;
}

OutputError error_of(const Tensor& stack, const Tensor& float_stack) {
  const std::vector<float> actual = stack.to_floats();
  const std::vector<float> exact = float_stack.to_floats();
  quantize::Tally tally;
  for (size_t i = 0; i < exact.size(); ++i) tally.add(exact[i], actual[i]);
  return {tally.decibels(), difference_between(Tensor::of(stack.shape(), actual),
                                               Tensor::of(stack.shape(), exact), Tolerance())
                                .largest};
}

// The host gives the bytes of a core, so only the costs need one. A recipe that no core can hold is
// left out.
void add_recipes(Evaluation& result, const Build& build, std::span<const Tensors> calls,
                 std::span<const size_t> restarts, const Tensors& float_stacks,
                 const std::optional<ClassReading>& reading) {
  const Model& model = build.model().whole();
  const std::string core(build.row().takes.contains(Takes::Clock) ? build.target_name()
                                                                  : kExampleCore);
  const auto destination = destination_for({&core, 1}, {.goal = build.options().goal});
  result.recipes_priced_on = core;

  std::vector<quantize::Alternative> forms = model.calibrated->alternatives();
  forms.push_back({"float", model.calibrated->float_graph.clone()});
  forms.push_back({"chosen", model.calibrated->int8_graph.clone()});
  for (const auto& [name, graph] : forms) {
    const std::optional<quantize::Forecast> forecast = destination->forecast(graph);
    if (!forecast) continue;
    RecipeResult& recipe =
        result.recipes.emplace_back(RecipeResult{.name = name,
                                                 .snr_db = INFINITY,
                                                 .estimated_cycles = forecast->cycles.value_or(0),
                                                 .flash_bytes = forecast->flash_bytes});
    const Tensors stacks =
        name == "float" ? float_stacks
                        : stacks_on_host(model_of_quantized(graph).optimized, calls, restarts);
    for (size_t i = 0; i < stacks.size(); ++i) {
      recipe.snr_db = std::min(recipe.snr_db, error_of(stacks[i], float_stacks[i]).snr_db);
    }
    if (!reading) continue;
    Classification found = classify(model.as_read, *reading, stacks, float_stacks);
    found.labels = result.classification.value().labels;
    recipe.accuracy = found.accuracy();
    recipe.agreement = found.agreement();
  }
}

std::vector<AccuracyGate> gates_for(const std::optional<Classification>& found,
                                    const EvalOptions& options) {
  std::vector<AccuracyGate> gates;
  if (options.min_accuracy) {
    gates.push_back({"accuracy", *options.min_accuracy, found.value().accuracy().value()});
  }
  if (options.min_agreement) {
    require(found.has_value(),
            "no output looks like a classifier's, so --min-agreement has nothing to judge. Add "
            "--labels, or leave it out");
    gates.push_back({"agreement", *options.min_agreement, found->agreement().value()});
  }
  return gates;
}

void write_evaluation(const Evaluation& result, const EvalOptions& options) {
  std::vector<OutputFile> files;
  if (!options.json.empty()) files.push_back({options.json, report::eval_json(result)});
  if (!options.html.empty()) files.push_back({options.html, report::eval_html(result)});
  if (!options.record.empty()) {
    std::ranges::move(runs::record_files(options.record, result), std::back_inserter(files));
  }
  write_files(files);
}

}  // namespace

void EvalOptions::check() const {
  const auto require_share = [](std::optional<double> share, std::string_view flag) {
    require(!share || (*share >= 0 && *share <= 1), "{} is a share of 1. Write 95% as 0.95", flag);
  };
  require_share(min_accuracy, "--min-accuracy");
  require_share(min_agreement, "--min-agreement");
  if (!record.empty()) require_writable(std::filesystem::path(record) / "command");
}

Evaluation evaluate(const Build& build, const TestSet& set, const DataReports& data,
                    const EvalOptions& options) {
  require(!options.min_accuracy || set.labels,
          "--min-accuracy needs --labels. Without them, use --min-agreement");
  const Model& model = build.model().whole();
  build.require_supported();
  const Graph* float_graph = float_form_of(model);
  require(!options.min_agreement || float_graph != nullptr,
          "{}: it came quantized, so there is no float model to agree with. Use --labels and "
          "--min-accuracy",
          model.name);
  const std::vector<Tensors> calls = stacked_calls(model, set.inputs, "--input");
  std::optional<Labels> labels;
  if (set.labels) labels = read_labels(model, *set.labels, std::ssize(calls));

  Evaluation result = {.model = model.name,
                       .target = build.target_name(),
                       .samples = std::ssize(calls),
                       .is_quantized = has_quantized_layer(model.optimized),
                       .has_state = !model.as_read.states().empty(),
                       .output_names = output_names(model.as_read),
                       .class_names = set.class_names,
                       .data = data};
  const std::unique_ptr<Executable> executable = build.executable();
  for_model(model.name, [&] {
    const std::optional<Stream>& stream = build.model().stream;
    const Tensors stacks = stack_outputs(
        stream ? results_of_streams(build, *executable, calls)
               : results_on_target(build.deployment(), *executable, calls, set.restarts));
    Tensors float_stacks;
    if (float_graph != nullptr) float_stacks = stacks_on_host(*float_graph, calls, set.restarts);
    for (size_t i = 0; i < float_stacks.size(); ++i) {
      result.errors.push_back(error_of(stacks[i], float_stacks[i]));
    }

    const std::optional<ClassReading> reading =
        labels ? labels->reading : guess_reading(model.as_read, stacks);
    if (reading) result.classification = classify(model.as_read, *reading, stacks, float_stacks);
    if (labels) result.classification.value().labels = std::move(labels->classes);
    result.gates = gates_for(result.classification, options);
    if (model.calibrated && !options.html.empty()) {
      add_recipes(result, build, calls, set.restarts, float_stacks, reading);
    }

    std::vector<Tensors> first_calls(calls.begin(),
                                     calls.begin() + std::min(calls.size(), kVerifiedSamples));
    if (stream) first_calls = calls_of_samples(*stream, first_calls);
    result.verification = verify_build(build, *executable, first_calls);
    if (!options.record.empty() || runs::is_comparing()) {
      result.measurement = measure_call(build, *executable, first_calls.front());
    }
  });
  clear_progress();
  runs::record_if_comparing(result);
  write_evaluation(result, options);
  return result;
}

}  // namespace strop::driver
