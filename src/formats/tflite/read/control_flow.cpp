// WHILE and IF. Loops are unrolled, and the passes find recurrent cells in them.

#include "formats/tflite/read/translations.h"
#include "ir/ops/unsupported.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

/// What goes into or comes out of a subgraph: a tensor, a list, or else the name of a variable.
struct Passed {
  Value* value = nullptr;
  std::string variable;
};

using Passing = std::vector<Passed>;

Passed passed_from(Scope& scope, const Builder& builder, std::int64_t tensor) {
  const auto handle = scope.handles.find(tensor);
  if (handle != scope.handles.end()) return {.variable = handle->second};
  Value& value = scope.value(builder, tensor);
  return {scope.shared->lists.is_list(value) ? &value : &scope.signed_value(builder, tensor)};
}

// TFLite copies the stored elements, whatever the scales on the two sides.
Value& as_declared(Value& value, const Scope& scope, const Builder& builder, std::int64_t tensor) {
  if (scope.shared->lists.is_list(value) || scope.is_list(tensor)) return value;
  const TensorType declared = as_signed(type_of(scope.tensor(tensor)));
  require(value.dtype() == declared.dtype, "it passes {} for '{}', which is {}",
          name_of(value.dtype()), scope.name(tensor), name_of(declared.dtype));
  return relabel(builder, value, declared.quantization);
}

void pass_to(Scope& scope, const Builder& builder, std::span<const std::int64_t> tensors,
             const Passing& passing) {
  require(tensors.size() == passing.size(), "it passes {} tensors where {} are taken",
          passing.size(), tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (passing[i].value == nullptr) {
      scope.handles[tensors[i]] = passing[i].variable;
      continue;
    }
    Value& value = as_declared(*passing[i].value, scope, builder, tensors[i]);
    scope.bind(builder, tensors[i], value);
    scope.is_resized |= !scope.is_list(tensors[i]) &&
                        value.shape() != integers_of(scope.tensor(tensors[i]).shape());
  }
}

/// A subgraph that an operator runs. Its constants are read once, however often it runs.
class Callee {
 public:
  Callee(const Operation& caller, std::int64_t index)
      : builder_(caller.preparation), scope_(caller.scope, caller.scope.file.subgraph(index)) {}

  Passing operator()(const Passing& arguments) {
    const fb::Subgraph& subgraph = scope_.subgraph;
    const std::vector<std::int64_t> outputs = integers_of(subgraph.outputs());
    const Nesting nesting = scope_.shared->unrolling.enter(
        subgraph.operators() != nullptr ? subgraph.operators()->size() : 0,
        arguments.size() + outputs.size());
    pass_to(scope_, builder_, integers_of(subgraph.inputs()), arguments);
    read_operators(scope_, builder_.graph());
    Passing results;
    for (const std::int64_t output : outputs) {
      results.push_back(passed_from(scope_, builder_, output));
    }
    return results;
  }

 private:
  const Builder& builder_;
  Scope scope_;
};

Passing passed_inputs(const Operation& op, size_t first) {
  Passing arguments;
  for (size_t i = first; i < op.input_count(); ++i) {
    arguments.push_back(passed_from(op.scope, op.preparation, op.input_tensor(i)));
  }
  return arguments;
}

void set_passed_outputs(const Operation& op, const Passing& results) {
  pass_to(op.scope, op.builder, integers_of(op.stored.outputs()), results);
}

void read_while(const Operation& op) {
  const auto options = op.options<fb::WhileOptions>();
  Scope::Shared& shared = *op.scope.shared;
  Callee condition(op, options.condition);
  Callee body(op, options.body);
  Passing carried = passed_inputs(op, 0);

  // The loop goes on past what is unsupported, so that later operators get the right shapes.
  const size_t earlier_refusals = shared.refusal_count;
  for (std::int64_t step = 1;; ++step) {
    const Passing verdict = condition(carried);
    require(verdict.size() == 1 && verdict[0].value != nullptr, "it has no condition");
    const std::optional<bool> goes_on = known_truth(*verdict[0].value, shared.evaluator);
    if (goes_on == false) break;
    if (!goes_on && shared.refusal_count == earlier_refusals) {
      op.builder.add_node(Unsupported{"WHILE", std::string(kOpenLoop)}, {verdict[0].value});
      ++shared.refusal_count;
    }
    shared.unrolling.reach_step(step);
    carried = body(carried);
    if (!goes_on) break;  // One step is enough to find what else is unsupported.
  }
  set_passed_outputs(op, carried);
}

void read_if(const Operation& op) {
  const auto options = op.options<fb::IfOptions>();
  Scope::Shared& shared = *op.scope.shared;
  const Passing arguments = passed_inputs(op, 1);
  if (const std::optional<bool> holds = known_truth(op.input(0), shared.evaluator)) {
    Callee branch(op, *holds ? options.then_subgraph : options.else_subgraph);
    return set_passed_outputs(op, branch(arguments));
  }

  const Emitter emitter(op.builder);
  const Fork fork(emitter.term(op.input(0)));
  const size_t earlier_assignments = shared.variables.assignment_count();
  const auto results_of = [&](std::int64_t branch) {
    Terms results;
    for (const Passed& result : Callee(op, branch)(arguments)) {
      require(result.value != nullptr, "a branch gives a variable. {}", kPinTheCondition);
      results.push_back(emitter.term(
          as_declared(*result.value, op.scope, op.preparation, op.output_tensor(results.size()))));
    }
    return results;
  };
  const Terms taken = results_of(options.then_subgraph);
  const Terms other = results_of(options.else_subgraph);
  require(shared.variables.assignment_count() == earlier_assignments,
          "a branch writes a variable. Assign the branch's result instead");
  Passing results;
  for (const Term result : fork.join(taken, other, shared.lists))
    results.push_back({&result.value()});
  set_passed_outputs(op, results);
}

}  // namespace

Translations control_flow_translations() {
  return {
      {"IF", read_if},
      {"WHILE", read_while},
  };
}

}  // namespace strop::formats::tflite
