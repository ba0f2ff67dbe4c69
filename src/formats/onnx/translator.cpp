#include "formats/onnx/translator.h"

#include <algorithm>

#include "formats/onnx/control_flow.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/sequences.h"
#include "ir/ops/unsupported.h"

namespace strop::formats::onnx {
namespace {

Origin origin_of(const OnnxNode& node) { return {node.name, {node.name}}; }

// For operators that are missing by design.
std::string_view why_missing(const OnnxNode& node) {
  const std::string& op = node.op;
  if (op == "NonZero" || op == "Unique" || op == "Compress") {
    return "the shape of its result depends on data";
  }
  return "";
}

Terms lower_call(const OnnxNode& node, Call& call) {
  const OnnxOperator* op = onnx_operators().find(node.op);
  if (op == nullptr) refuse("{}", why_missing(node));
  Terms results = op->lower(call);
  call.finish();
  return results;
}

// Where the file declares too little, an operator most likely keeps its input's type.
TensorType declared_or(const TensorType& likely, const std::string& name, const OnnxGraph& source) {
  const auto found = source.types.find(name);
  if (found == source.types.end()) return likely;
  const auto& [element, declared_shape] = found->second;
  Shape shape = declared_shape.value_or(likely.shape);
  for (std::int64_t& size : shape) size = std::max<std::int64_t>(size, 1);
  return {element.dtype.value_or(likely.dtype), shape};
}

}  // namespace

Translator::Translator(Graph& graph, const OnnxModel& model) : graph_(graph), opset_(model.opset) {
  note_uses(model.graph);
}

void Translator::bind(const std::string& name, Value& value, const StoredType& type) {
  values_[name] = &value;
  float_types_.note(name, value.type().is_float32() ? type : StoredType{});
}

void Translator::note_uses(const OnnxGraph& source) {
  used_.insert(source.outputs.begin(), source.outputs.end());
  for (const OnnxNode& node : source.nodes) {
    used_.insert(node.inputs.begin(), node.inputs.end());
    for (const OnnxGraph* inner : subgraphs_of(node)) note_uses(*inner);
  }
  used_.erase("");
}

void Translator::refuse_tensor(const std::string& role, const std::string& name,
                               const std::string& reason, const OnnxGraph& source) {
  ++refusal_count_;
  graph_.add_node(Unsupported{role, reason}, {}, {name, {name}});
  guess(name, declared_or({}, name, source));
}

void Translator::translate(const OnnxGraph& source) {
  for (const auto& [name, initializer] : source.initializers) {
    const bool is_bound = values_.contains(name);  // In an earlier step of a loop.
    if (!used_.contains(name) || is_bound) continue;
    if (const auto* tensor = std::get_if<StoredTensor>(&initializer)) {
      bind(name, SourceEmitter(graph_, {}, float64_).stored(*tensor, name).value(), tensor->type);
    } else {
      refuse_tensor("initializer", name, std::get<Unreadable>(initializer).reason, source);
    }
  }
  for (const OnnxNode& node : source.nodes) {
    try {
      translate_node(node, source);
    } catch (const limits::Exceeded& error) {
      limits::exceed("{} '{}': {}", node.op, node.name, error.what());
    } catch (const Error& error) {
      fail("{} '{}': {}", node.op, node.name, error.what());
    }
  }
}

Bindings Translator::run(const OnnxGraph& body, const Bindings& arguments) {
  require(body.inputs.size() == arguments.size(), "its graph takes {} inputs, not {}",
          body.inputs.size(), arguments.size());
  require(!body.outputs.empty(), "its graph has no outputs");
  const Nesting nesting = unrolling_.enter(
      body.nodes.size(), body.inputs.size() + body.initializers.size() + body.outputs.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    bind(body.inputs[i], *arguments[i].value, arguments[i].type);
  }
  const size_t earlier_refusals = refusal_count_;
  translate(body);
  if (refusal_count_ > earlier_refusals) return {};

  Bindings results;
  for (const std::string& name : body.outputs) {
    if (find(name) == nullptr) return {};
    found_rows_.refuse_any(std::array{find(name)});
    results.push_back({find(name), float_type(name)});
  }
  return results;
}

Value* Translator::find(const std::string& name) const {
  const auto found = values_.find(name);
  require(found != values_.end(), "'{}' is used before it is defined", name);
  return found->second;
}

void Translator::translate_node(const OnnxNode& node, const OnnxGraph& source) {
  const auto is_guess = [&](const std::string& name) { return !name.empty() && !find(name); };
  try {
    if (std::ranges::none_of(node.inputs, is_guess)) return lower(node, source);
    guess_results(node, source);
    const auto is_of_shapes = [&](const std::string& name) { return follows_from_shapes(name); };
    if (node.op == "Shape" || node.op == "Size" || std::ranges::all_of(node.inputs, is_of_shapes)) {
      made_of_shapes_.insert(node.outputs.begin(), node.outputs.end());
    }
    try_out(node);
  } catch (const Refusal& refusal) {
    ++refusal_count_;
    graph_.add_node(Unsupported{node.op, refusal.what()}, {}, origin_of(node));
    guess_results(node, source);
  }
}

void Translator::lower(const OnnxNode& node, const OnnxGraph& source) {
  std::vector<Value*> inputs;
  for (const std::string& name : node.inputs) inputs.push_back(name.empty() ? nullptr : find(name));
  const ControlOperator* control = control_operators().find(node.op);
  const SourceEmitter emitter(graph_, origin_of(node), float64_,
                              control ? StoredType{} : float_types_.arithmetic_of(node));
  Call call(node, opset_, inputs, emitter, evaluator_);
  if (control != nullptr) {
    found_rows_.refuse_any(inputs);
    const Bindings results = control->lower(node, call, *this);
    call.finish();
    return bind_results(node, results, source);
  }

  const Terms results = found_rows_.follow(node, call, lower_plain(node, call));
  const StoredType type = float_types_.of_results(node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!used_.contains(node.outputs[i])) continue;
    if (i >= results.size()) refuse("its output {} is not supported", i + 1);
    const Term result = type.is_float64() ? results[i] : emitter.narrowed(results[i]);
    bind(node.outputs[i], float_types_.settle(node, result).value(), type);
  }
}

Terms Translator::lower_plain(const OnnxNode& node, Call& call) {
  if (const SequenceOperator* op = sequence_operators().find(node.op)) {
    const Term result = call.emitter().term(op->lower(call, lists_));
    call.finish();
    return {result};
  }
  const auto is_list = [&](const std::string& name) {
    return !name.empty() && lists_.is_list(*find(name));
  };
  if (node.op != "Identity" && std::ranges::any_of(node.inputs, is_list)) {
    refuse("it is not supported for a sequence of tensors");
  }
  return lower_call(node, call);
}

// Without results, a subgraph has had something unsupported.
void Translator::bind_results(const OnnxNode& node, const Bindings& results,
                              const OnnxGraph& source) {
  if (results.empty()) return guess_results(node, source);
  require(results.size() >= node.outputs.size(), "its graph gives {} results, not {}",
          results.size(), node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    bind(node.outputs[i], *results[i].value, results[i].type);
  }
}

void Translator::try_out_loop(const OnnxNode& node, const OnnxGraph& body) {
  const Nesting nesting = unrolling_.enter(body.nodes.size(), body.inputs.size());
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    const bool is_passed = node.op == "Loop" && i < node.inputs.size() && !node.inputs[i].empty();
    const TensorType likely = is_passed ? type_of(node.inputs[i]) : TensorType{};
    guess(body.inputs[i], declared_or(likely, body.inputs[i], body));
  }
  translate(body);
}

void Translator::try_out_branch(const OnnxGraph& branch) {
  try {
    run(branch, {});
  } catch (const limits::Exceeded&) {
    throw;
  } catch (const Error&) {
    return;  // It may make sense only for inputs that take it.
  }
}

bool Translator::follows_from_shapes(const std::string& name) {
  if (name.empty() || made_of_shapes_.contains(name)) return true;
  return find(name) != nullptr && evaluator_.find(*find(name)) != nullptr;
}

void Translator::try_out(const OnnxNode& node) {
  if (control_operators().find(node.op) != nullptr) {
    for (const OnnxGraph* body : subgraphs_of(node)) {
      // A condition on shapes will drop one branch, and what is in that does not count.
      if (!body->inputs.empty()) {
        try_out_loop(node, *body);
      } else if (!follows_from_shapes(node.inputs.front())) {
        try_out_branch(*body);
      }
    }
    return;
  }
  if (sequence_operators().find(node.op) != nullptr) return;
  if (onnx_operators().find(node.op) == nullptr) refuse("{}", why_missing(node));

  Graph scratch;
  Evaluator evaluator;
  const SourceEmitter emitter(scratch, {});
  const auto stand_in = [&](const std::string& name) -> Value* {
    if (name.empty()) return nullptr;
    const Tensor* known = find(name) != nullptr ? evaluator_.find(*find(name)) : nullptr;
    return known ? &scratch.add_constant(*known) : &scratch.add_input(name, type_of(name));
  };
  try {
    std::vector<Value*> inputs;
    std::ranges::transform(node.inputs, std::back_inserter(inputs), stand_in);
    Call call(node, opset_, inputs, emitter, evaluator);
    const Terms results = lower_call(node, call);
    for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
      guess(node.outputs[i], results[i].value().type());
    }
  } catch (const NotKnown&) {
    return;  // It may well follow from the shapes, once those are more than guesses.
  } catch (const Refusal&) {
    throw;
  } catch (const Error&) {
    return;  // The guess was wrong.
  }
}

void Translator::guess(const std::string& name, TensorType type) {
  values_[name] = nullptr;
  guesses_[name] = std::move(type);
}

void Translator::guess_results(const OnnxNode& node, const OnnxGraph& source) {
  const bool has_input = !node.inputs.empty() && !node.inputs.front().empty();
  const TensorType likely = has_input ? type_of(node.inputs.front()) : TensorType{};
  for (const std::string& name : node.outputs) guess(name, declared_or(likely, name, source));
}

TensorType Translator::type_of(const std::string& name) const {
  const Value* value = find(name);
  return value != nullptr ? value->type() : guesses_.at(name);
}

}  // namespace strop::formats::onnx
