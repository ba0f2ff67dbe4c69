#include "driver/jobs/run.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "data/array_shapes.h"
#include "driver/arrays.h"
#include "driver/signals.h"
#include "driver/streaming.h"
#include "ir/logits.h"
#include "ir/ops/unary.h"
#include "runs/record.h"
#include "support/error.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

std::vector<Tensors> calls_for(const Model& model, const RunOptions& options) {
  if (options.stacks_calls()) return stacked_calls(model, options.inputs, "--input");
  if (options.inputs.empty()) return seeded_calls(model.as_read, 1);
  return {single_call(model, options.inputs)};
}

// Other runtimes give a sigmoid to a few float steps of 1, however small its result is.
Tolerance tolerance_for(const Value& output, const Tensor& expected) {
  constexpr double kSigmoidError = 3e-7;
  Tolerance tolerance = usual_tolerance(expected);
  const Node* last = last_computation(output);
  if (last != nullptr && last->op() == Op(Unary{Unary::Kind::Sigmoid})) {
    tolerance.absolute = std::max(tolerance.absolute, kSigmoidError);
  }
  return tolerance;
}

float with_float16_precision(float value) {
  constexpr int kDigits = 11;
  constexpr int kLeastExponent = -13;
  if (!std::isfinite(value)) return value;
  int exponent = 0;
  std::frexp(value, &exponent);
  const int shift = kDigits - std::max(exponent, kLeastExponent);
  return std::ldexp(std::nearbyint(std::ldexp(value, shift)), -shift);
}

// `put_together` makes the outputs from the results of all calls.
RunResult run_calls(const Build& build, std::vector<Tensors> calls, const RunOptions& options,
                    const std::function<Tensors(std::span<const Tensors>)>& put_together) {
  const Model& model = build.model();
  for (Tensors& call : calls) call = build.deployment().deployed_inputs(call);

  const std::unique_ptr<Executable> executable = build.executable();
  const Schedule schedule =
      options.wants_notes || runs::is_comparing() ? executable->schedule() : Schedule();
  runs::record_if_comparing(model.name, build.target_name(), schedule, build.deployment().graph(),
                            model.quantization());
  return for_model(model.name, [&] {
    std::vector<Tensors> results = run_restarting(*executable, calls, options.restarts);
    for (Tensors& outputs : results) outputs = build.deployment().source_outputs(outputs);
    RunResult result = {put_together(results),
                        options.traced ? executable->measure(calls.front()).trace : Trace(),
                        distinct_notes(schedule)};
    clear_progress();
    return result;
  });
}

RunResult run_signal(const Build& build, const RunOptions& options) {
  const Model& model = build.model();
  const Tensors signal = options.inputs.empty() ? seeded_calls(model.whole().as_read, 1).front()
                                                : signal_of(model, options.inputs);
  const Model ending = ending_after(model, length_of(*model.stream, signal));
  return run_calls(Build(ending, build.row(), build.options()),
                   calls_of_signal(*ending.stream, signal), options,
                   [&](auto results) { return lined_up(*ending.stream, results); });
}

}  // namespace

bool RunOptions::stacks_calls() const { return frames || hold_calls(inputs); }

std::vector<Tensors> run_restarting(Executable& executable, std::span<const Tensors> calls,
                                    std::span<const size_t> restarts) {
  std::vector<Tensors> results;
  const auto run_up_to = [&](size_t end) {
    const auto part = calls.first(end).subspan(results.size());
    std::ranges::move(executable.run(part, Capture::Outputs), std::back_inserter(results));
  };
  std::ranges::for_each(restarts, run_up_to);
  run_up_to(calls.size());
  return results;
}

RunResult run(const Build& build, const RunOptions& options) {
  build.require_supported();
  if (build.model().stream && !options.frames) return run_signal(build, options);
  return run_calls(build, calls_for(build.model(), options), options, [&](auto results) {
    return options.stacks_calls() ? stack_outputs(results) : results.front();
  });
}

void restore_source_form(const Model& model, Tensors& outputs, bool stacks_calls) {
  const std::span<const GraphOutput> ports = model.as_read.outputs();
  const auto place_of = [&](const std::string& name) -> size_t {
    return std::ranges::find(ports, name, &GraphOutput::name) - ports.begin();
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!model.signature.float16_outputs.contains(ports[i].name)) continue;
    for (float& value : outputs[i].mutable_values<float>()) value = with_float16_precision(value);
  }
  if (stacks_calls) return;
  size_t first_count = outputs.size();
  for (const auto& [name, count] : model.signature.row_counts) {
    Tensor& rows = outputs.at(place_of(name));
    rows = part_of(rows, 0, 0, outputs.at(place_of(count)).to_integers().front());
    first_count = std::min(first_count, place_of(count));
  }
  outputs.erase(outputs.begin() + static_cast<std::ptrdiff_t>(first_count), outputs.end());
}

std::vector<Difference> check_outputs(const Model& model, const Tensors& outputs,
                                      const NamedArrays& expected,
                                      std::optional<Tolerance> tolerance) {
  const NamedArrays ordered = in_output_order(model, outputs.size(), expected);
  std::vector<Difference> differences;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = outputs[i];
    const Shape& shape = ordered[i].values.shape();
    require(data::is_one_call(shape, output.shape()),
            "{}: its shape is {}, but the output '{}' of {} is {}. {}", ordered[i].name,
            to_string(shape), model.as_read.outputs()[i].name, model.name,
            to_string(output.shape()),
            data::advice_to_transpose(shape, output.shape())
                .value_or("Save it in that shape, and keep the order of the outputs"));
    const Tensor wanted = ordered[i].values.reshaped(output.shape());
    const bool as_reals = wanted.type().is_float32() && output.type().is_quantized();
    differences.push_back(difference_between(
        as_reals ? Tensor::of(output.shape(), output.to_floats()) : output, wanted,
        tolerance.value_or(tolerance_for(*model.optimized.outputs()[i].value, wanted))));
  }
  return differences;
}

}  // namespace strop::driver
