#include "formats/pt2/translator.h"

#include <algorithm>
#include <array>

#include "formats/common/inputs.h"
#include "formats/lowering/unrolling.h"
#include "formats/pt2/operators/operators.h"
#include "formats/pt2/strides.h"
#include "formats/pt2/symbolic.h"
#include "ir/ops/unsupported.h"

namespace strop::formats::pt2 {
namespace {

// Exports ask for this only to assert that a slice at a run-time position lies in its tensor.
constexpr std::string_view kStorageOffset = "aten.sym_storage_offset.default";

// A `with` block inside `forward` is a node whose arguments are the block's settings, its graph,
// and that graph's inputs. This gives the graph's position, unless the block changes any numbers.
std::optional<size_t> harmless_block(const FxNode& node) {
  constexpr size_t kAutocastEnabled = 2;
  if (node.target == "higher_order.wrap_with_set_grad_enabled") return 1;
  if (node.target == "higher_order.wrap_with_autocast" && node.inputs.size() > kAutocastEnabled &&
      node.inputs[kAutocastEnabled].argument.number == Number(false)) {
    return 4;
  }
  return std::nullopt;
}

// For operators that are missing, but have a plain substitute.
std::string_view way_around(std::string_view target) {
  const bool is_loop = target == "higher_order.while_loop" || target == "higher_order.scan" ||
                       target == "higher_order.map_impl";
  return is_loop ? "write it as a Python loop of a fixed count, which the export unrolls" : "";
}

bool is_named(const Argument& argument) {
  return argument.kind == Argument::Kind::Tensor || argument.kind == Argument::Kind::Symbol;
}

bool has_known_arguments(const FxNode& node, const Scope& scope, const SourceEmitter& emitter) {
  return std::ranges::all_of(named_arguments(node), [&](const Argument* argument) {
    if (argument->kind == Argument::Kind::Symbol && scope.at(argument->text).number) return true;
    return Variables::read(scope.variable(argument->text), emitter) != nullptr;
  });
}

void check_result(Term result, const TensorMeta& meta) {
  const auto fits = [](std::int64_t declared, std::int64_t size) {
    return declared == kDynamicSize || declared == size;
  };
  Shape declared = meta.declared_shape();
  if (meta.is_complex()) declared.push_back(2);
  if (result.dtype() != (meta.is_complex() ? DType::Float32 : meta.type.at_run_time()) ||
      !std::ranges::equal(declared, result.shape(), fits)) {
    fail("it gives {}, but the file declares {}{}", to_string(result.value().type()),
         meta.type.name, to_string(declared));
  }
}

void check_results(const FxNode& node, const Scope& scope, const Terms& results) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Argument& output = node.outputs[i];
    if (!is_named(output)) continue;
    if (i < results.size()) {
      check_result(results[i], scope.graph().meta(output.text));
    } else if (scope.is_used(output.text)) {
      refuse("its result {} is not supported", i + 1);
    }
  }
}

bool is_complex(const Argument& argument, const Scope& scope) {
  return argument.kind == Argument::Kind::Tensor && scope.graph().meta(argument.text).is_complex();
}

// An operator that only moves elements can do so for each part of a complex tensor alike.
bool moves_complex_numbers(const FxNode& node, const AtenOperator& op, const Scope& scope) {
  const bool is_plain_view = op.memory != Memory::Fresh && op.name != "_conj";
  return (is_plain_view || op.name == "clone") && !node.inputs.empty() && !node.outputs.empty() &&
         is_complex(node.inputs.front().argument, scope) && is_complex(node.outputs.front(), scope);
}

// The float64 type if the node computes in that. By PyTorch's rules a float64 tensor without axes
// does not make a float32 one with axes any wider.
StoredType float64_type_of(const FxNode& node, const FxGraph& graph) {
  const auto meta_of = [&](const Argument& argument) {
    const auto found = graph.tensors.find(argument.text);
    return argument.kind == Argument::Kind::Tensor && found != graph.tensors.end() ? &found->second
                                                                                   : nullptr;
  };
  for (const Argument& output : node.outputs) {
    if (const TensorMeta* meta = meta_of(output); meta && meta->type.is_float64())
      return meta->type;
  }
  StoredType of_scalars;
  bool has_float32_axes = false;
  for (const Argument* argument : named_arguments(node)) {
    const TensorMeta* meta = meta_of(*argument);
    if (meta == nullptr || meta->type.dtype != DType::Float32) continue;
    if (meta->type.is_float64() && !meta->sizes.empty()) return meta->type;
    if (meta->type.is_float64()) of_scalars = meta->type;
    has_float32_axes |= !meta->sizes.empty();
  }
  return has_float32_axes ? StoredType{} : of_scalars;
}

std::optional<TensorType> static_type(const Argument& result, const FxGraph& graph) {
  if (result.kind != Argument::Kind::Tensor) return std::nullopt;
  const TensorMeta& meta = graph.meta(result.text);
  const bool is_usable = meta.type.dtype && meta.declared_shape() == meta.sizes;
  return is_usable ? std::optional(TensorType{*meta.type.dtype, meta.sizes}) : std::nullopt;
}

}  // namespace

void Translator::translate(Scope& scope) {
  for (const FxNode& node : scope.graph().nodes) {
    Origin origin = {node.name};
    if (!node.module.empty()) origin.sources = {node.module};
    const SourceEmitter emitter(graph_, origin, float64_, float64_type_of(node, scope.graph()));
    try {
      translate_node(node, scope, emitter);
    } catch (const Refusal& refusal) {
      add_unsupported(node, refusal.what(), scope, emitter);
    } catch (const Error& error) {
      fail("{} '{}': {}", node.target, node.module.empty() ? node.name : node.module, error.what());
    }
  }
}

void Translator::translate_node(const FxNode& node, Scope& scope, const SourceEmitter& emitter) {
  if (const auto position = harmless_block(node)) return inline_block(node, *position, scope);
  if (node.target == "higher_order.cond") return branch(node, scope, emitter);

  const AtenOperator* op = find_operator(node.target);
  if (node.target == kStorageOffset) return bind_unknown(node, scope);
  if (op == nullptr && !is_symbolic(node.target)) refuse("{}", way_around(node.target));
  if (!has_known_arguments(node, scope, emitter)) return bind_unknown(node, scope);
  if (op != nullptr) return lower(node, *op, scope, emitter);

  Call call(node, scope, emitter, evaluator_);
  const std::variant<Number, Term> result = evaluate_symbolic(node.target, call);
  call.finish();
  const Term* term = std::get_if<Term>(&result);
  const Scope::Binding binding = term != nullptr
                                     ? Scope::Binding{&variables_.add(&term->value())}
                                     : Scope::Binding{.number = std::get<Number>(result)};
  for (const Argument& output : node.outputs) {
    if (is_named(output)) scope.bind(output.text, binding);
  }
}

Terms Translator::results_of(const FxNode& node, const AtenOperator& op, const Scope& scope,
                             const SourceEmitter& emitter, std::optional<Term> self) {
  const auto run = [&](std::optional<Term> first) {
    Call call(node, scope, emitter, evaluator_, first);
    Terms results = op.lower(call);
    call.finish();
    return results;
  };
  if (!moves_complex_numbers(node, op, scope)) return run(self);

  const Term parts = Call(node, scope, emitter, evaluator_, self).complex_self();
  Terms results = run(parts.at(-1, 0));
  const Terms imaginary = run(parts.at(-1, 1));
  for (size_t i = 0; i < results.size(); ++i) results[i] = stack({results[i], imaginary[i]}, -1);
  return results;
}

void Translator::lower(const FxNode& node, const AtenOperator& op, Scope& scope,
                       const SourceEmitter& emitter) {
  const Terms results = results_of(node, op, scope, emitter);
  check_results(node, scope, results);

  for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
    if (!is_named(node.outputs[i])) continue;
    const bool stays_wide = scope.graph().meta(node.outputs[i].text).type.is_float64();
    const Term result = stays_wide ? results[i] : emitter.narrowed(results[i]);
    scope.bind(node.outputs[i].text, {&variable_for(node, op, scope, i, result)});
  }
}

Variable& Translator::variable_for(const FxNode& node, const AtenOperator& op, const Scope& scope,
                                   size_t index, Term result) {
  if (op.memory == Memory::Fresh && !is_in_place(node.target)) {
    return variables_.add(&result.value());
  }
  require(!node.inputs.empty(), "it has no arguments");
  const std::string& self_name = node.inputs.front().argument.text;
  Variable& self = scope.variable(self_name);

  if (op.memory == Memory::Fresh) {
    const TensorType& type = Variables::read(self, result.emitter())->type();
    require(result.shape() == type.shape && result.dtype() == type.dtype, "it writes {} to {}",
            to_string(result.value().type()), to_string(type));
    Variables::write(self, result);
    return self;
  }
  if (op.memory == Memory::View) {
    return variables_.add_view(self, result.value(), [&, index](Term parent) {
      return results_of(node, op, scope, SourceEmitter::of(parent), parent).at(index);
    });
  }

  const bool is_copy =
      Call(node, scope, SourceEmitter::of(result), evaluator_).flag("copy") ||
      !shares_memory(scope.graph().meta(self_name), scope.graph().meta(node.outputs[index].text));
  if (is_copy) return variables_.add(&result.value());
  return variables_.add_view(self, result.value(), [shape = result.shape()](Term parent) {
    return parent.reshape(shape);
  });
}

void Translator::inline_block(const FxNode& node, size_t position, Scope& scope) {
  require(position < node.inputs.size(), "it has no graph");
  std::vector<Argument> operands;
  for (const FxNode::Input& input : std::span(node.inputs).subspan(position + 1)) {
    operands.push_back(input.argument);
  }
  const FxGraph* block = node.inputs[position].argument.graph.get();
  bind_block_results(node, translate_block(block, operands, scope), scope);
}

// `torch.cond` takes a condition, two graphs and their operands. The graphs may not write to those.
void Translator::branch(const FxNode& node, Scope& scope, const SourceEmitter& emitter) {
  require(node.inputs.size() == 4, "it has {} arguments", node.inputs.size());
  const bool is_known = has_known_arguments(node, scope, emitter);
  const auto side = [&](bool holds) -> Scope& {
    const FxGraph* block = node.inputs[holds ? 1 : 2].argument.graph.get();
    return translate_block(block, node.inputs[3].argument.items, scope);
  };
  const Argument& given = node.inputs[0].argument;
  if (const auto number = is_named(given) ? scope.at(given.text).number : given.number) {
    return bind_block_results(node, side(to_real(*number) != 0), scope);
  }

  std::optional<Fork> fork;
  if (is_known) {
    const Term condition = emitter.term(*Variables::read(scope.variable(given.text), emitter));
    fork.emplace(condition.cast(DType::Bool));
  }
  // Both sides are read in any case, to find all that is unsupported.
  const std::array blocks = {&side(true), &side(false)};
  if (!fork) return bind_unknown(node, scope);
  std::array<Terms, 2> sides;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Scope& block = *blocks[i];
    for (const Argument& output : block.graph().outputs) {
      if (output.kind != Argument::Kind::Tensor) refuse("its branches must give only tensors");
      Value* result = Variables::read(block.variable(output.text), emitter);
      if (result == nullptr) return bind_unknown(node, scope);
      sides[i].push_back(emitter.term(*result));
    }
  }
  const Terms results = fork->join(sides[0], sides[1], TensorLists(graph_));
  check_results(node, scope, results);
  for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
    if (!is_named(node.outputs[i])) continue;
    scope.bind(node.outputs[i].text, {&variables_.add(&results[i].value())});
  }
}

Scope& Translator::translate_block(const FxGraph* block, const std::vector<Argument>& operands,
                                   const Scope& scope) {
  require(block != nullptr && block->inputs.size() == operands.size(),
          "its arguments do not fit its graph");
  Scope& inner = open(*block);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_named(operands[i])) inner.bind(block->inputs[i].text, scope.at(operands[i].text));
  }
  translate(inner);
  return inner;
}

void Translator::bind_block_results(const FxNode& node, const Scope& block, Scope& scope) {
  const std::vector<Argument>& results = block.graph().outputs;
  for (size_t i = 0; i < std::min(node.outputs.size(), results.size()); ++i) {
    if (is_named(node.outputs[i])) scope.bind(node.outputs[i].text, block.at(results[i].text));
  }
}

void Translator::bind_unknown(const FxNode& node, Scope& scope) {
  for (const Argument& output : node.outputs) {
    if (is_named(output)) scope.bind(output.text, {&variables_.add(nullptr)});
  }
}

// Where the file gives the results' types, the nodes that follow can still be checked.
void Translator::add_unsupported(const FxNode& node, const std::string& reason, Scope& scope,
                                 const SourceEmitter& emitter) {
  Unsupported op = {node.target, reason};
  for (const Argument& output : node.outputs) {
    if (const auto type = static_type(output, scope.graph())) op.outputs.push_back(*type);
  }
  const Terms results = emitter.add(op, {});
  if (results.size() != node.outputs.size()) return bind_unknown(node, scope);
  for (size_t i = 0; i < results.size(); ++i) {
    scope.bind(node.outputs[i].text, {&variables_.add(&results[i].value())});
  }
}

}  // namespace strop::formats::pt2
