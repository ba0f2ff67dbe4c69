#include "formats/onnx/control_flow.h"

#include <algorithm>
#include <array>

#include "formats/lowering/unrolling.h"

namespace strop::formats::onnx {
namespace {

Binding binding_of(Term term, const StoredType& type = {}) { return {&term.value(), type}; }

// The inputs of `node` from `first` on.
Bindings arguments_of(const OnnxNode& node, Call& call, const Translator& translator,
                      size_t first) {
  Bindings arguments;
  for (size_t i = first; i < node.inputs.size(); ++i) {
    arguments.push_back(binding_of(call.quantized_input(i), translator.float_type(node.inputs[i])));
  }
  return arguments;
}

// A branch may make sense only for inputs that take it, so what fails in it is no fault of the
// file.
Bindings run_either_way(const OnnxGraph& branch, Translator& translator) {
  try {
    return translator.run(branch, {});
  } catch (const limits::Exceeded&) {
    throw;
  } catch (const Error& error) {
    refuse("one of its branches cannot run: {}. {}", error.what(), kPinTheCondition);
  }
}

Terms terms_of(const Bindings& results, Call& call) {
  Terms terms;
  for (const auto& [value, type] : results) {
    if (type.is_float64()) refuse("its branches give float64. Cast that to float32 inside them");
    terms.push_back(call.emitter().term(*value).without_scale());
  }
  return terms;
}

Bindings lower_if(const OnnxNode& /*node*/, Call& call, Translator& translator) {
  const OnnxGraph& then_branch = call.graph("then_branch");
  const OnnxGraph& else_branch = call.graph("else_branch");
  if (const std::optional<bool> holds = known_truth(call.input().value(), call.evaluator())) {
    return translator.run(*holds ? then_branch : else_branch, {});
  }
  const Fork fork(call.input());
  Bindings results = run_either_way(then_branch, translator);
  const Bindings others = run_either_way(else_branch, translator);
  if (results.empty() || others.empty()) return {};

  const Terms taken = terms_of(results, call);
  const Terms joined = fork.join(taken, terms_of(others, call), translator.lists());
  for (size_t i = 0; i < results.size(); ++i) results[i].value = &joined[i].value();
  return results;
}

// What a loop carries from step to step, and the rows of the outputs that it stacks.
class Steps {
 public:
  // The last `stacked` outputs of `body` are stacked.
  Steps(const OnnxGraph& body, Bindings states, size_t stacked, Call& call, Translator& translator)
      : body_(body),
        states_(std::move(states)),
        rows_(stacked),
        call_(call),
        translator_(translator) {}

  const Bindings& states() const { return states_; }

  // Runs the body on the states between `before` and `after`. False if it has something
  // unsupported.
  bool take(Bindings before, const Bindings& after) {
    before.insert(before.end(), states_.begin(), states_.end());
    before.insert(before.end(), after.begin(), after.end());
    const Bindings results = translator_.run(body_, before);
    if (results.empty()) return false;
    std::copy_n(results.begin(), states_.size(), states_.begin());
    for (size_t i = 0; i < rows_.size(); ++i) {
      Value& row = *results[states_.size() + i].value;
      require(!translator_.lists().is_list(row), "it cannot stack sequences");
      rows_[i].push_back(call_.emitter().term(row).without_scale());
    }
    return true;
  }

  Binding stacked(size_t index, std::int64_t axis = 0, bool is_reversed = false) {
    Terms& rows = rows_[index];
    const std::string& name = body_.outputs[states_.size() + index];
    if (rows.empty()) refuse("it takes no step, so its stacked output has no shape");
    if (is_reversed) std::ranges::reverse(rows);
    return binding_of(stack(rows, axis), translator_.float_type(name));
  }

 private:
  const OnnxGraph& body_;
  Bindings states_;
  std::vector<Terms> rows_;
  Call& call_;
  Translator& translator_;
};

// As in onnxruntime, the body's condition counts even where the node has none.
Bindings lower_loop(const OnnxNode& node, Call& call, Translator& translator) {
  const OnnxGraph& body = call.graph("body");
  const auto refuse_as_open = [&] {
    translator.try_out_loop(node, body);
    refuse("{}", kOpenLoop);
  };
  std::int64_t most_steps = INT64_MAX;
  if (call.has_input(0)) {
    if (call.evaluator().find(call.input(0).value()) == nullptr) refuse_as_open();
    most_steps = call.known_integer(0, "count");
  }
  Bindings states = arguments_of(node, call, translator, 2);
  states.insert(
      states.begin(),
      binding_of(call.has_input(1) ? call.input(1) : call.emitter().scalar(1, DType::Bool)));
  require(body.outputs.size() >= states.size(), "its body gives too few results");
  const size_t stacked = body.outputs.size() - states.size();

  Steps steps(body, std::move(states), stacked, call, translator);
  for (std::int64_t step = 0; step < most_steps; ++step) {
    const std::optional<bool> goes_on =
        known_truth(*steps.states().front().value, call.evaluator());
    if (!goes_on && step == 0) refuse_as_open();
    if (!goes_on) refuse("{}", kOpenLoop);
    if (!*goes_on) break;
    translator.unrolling().reach_step(step + 1);
    if (!steps.take({binding_of(call.emitter().integers({}, {step}))}, {})) return {};
  }
  Bindings results(steps.states().begin() + 1, steps.states().end());
  for (size_t i = 0; i < stacked; ++i) results.push_back(steps.stacked(i));
  return results;
}

// An attribute with a number for each of `count` tensors, which is 0 by default.
Shape one_for_each(Call& call, std::string_view name, size_t count) {
  Shape numbers = call.integers(name, Shape(count));
  require(numbers.size() == count, "its {} has {} numbers, not {}", name, numbers.size(), count);
  return numbers;
}

Bindings lower_scan(const OnnxNode& node, Call& call, Translator& translator) {
  if (call.opset() < 9) refuse("its form in opset 8 is not supported. Export it in a later one");
  const OnnxGraph& body = call.graph("body");
  Bindings states = arguments_of(node, call, translator, 0);
  const std::int64_t scanned = call.integer("num_scan_inputs");
  require(scanned > 0 && scanned <= std::ssize(states), "it cannot scan {} inputs", scanned);
  const Bindings sequences(states.end() - scanned, states.end());
  states.resize(states.size() - scanned);
  require(body.outputs.size() >= states.size(), "its body gives too few results");
  const size_t stacked = body.outputs.size() - states.size();
  const Shape input_axes = one_for_each(call, "scan_input_axes", scanned);
  const Shape input_directions = one_for_each(call, "scan_input_directions", scanned);
  const Shape output_axes = one_for_each(call, "scan_output_axes", stacked);
  const Shape output_directions = one_for_each(call, "scan_output_directions", stacked);

  const std::int64_t count = call.emitter().term(*sequences[0].value).size(input_axes[0]);
  translator.unrolling().reach_step(count);
  Steps steps(body, std::move(states), stacked, call, translator);
  for (std::int64_t step = 0; step < count; ++step) {
    Bindings elements = sequences;
    for (size_t i = 0; i < elements.size(); ++i) {
      const Term sequence = call.emitter().term(*sequences[i].value);
      require(sequence.size(input_axes[i]) == count, "its sequences differ in length");
      const std::int64_t time = input_directions[i] != 0 ? count - 1 - step : step;
      elements[i].value = &sequence.at(input_axes[i], time).value();
    }
    if (!steps.take({}, elements)) return {};
  }
  Bindings results = steps.states();
  for (size_t i = 0; i < stacked; ++i) {
    results.push_back(steps.stacked(i, output_axes[i], output_directions[i] != 0));
  }
  return results;
}

constexpr auto kControlOperators = std::to_array<ControlOperator>({
    {"If", lower_if},
    {"Loop", lower_loop},
    {"Scan", lower_scan},
});

}  // namespace

const OperatorTable<ControlOperator>& control_operators() {
  static const OperatorTable<ControlOperator> table = {kControlOperators};
  return table;
}

}  // namespace strop::formats::onnx
