#include "formats/onnx/inliner.h"

#include <algorithm>
#include <utility>

#include "formats/lowering/unrolling.h"
#include "ir/allowance.h"

namespace strop::formats::onnx {
namespace {

// What the names in one subgraph, or in one call of a function, stand for.
struct Frame {
  std::string operator[](const std::string& name) const {
    const auto found = names.find(name);
    if (found != names.end()) return found->second;
    if (enclosing != nullptr) return (*enclosing)[name];
    require(call == nullptr || name.empty(), "'{}' is not defined in the function", name);
    return name;
  }

  std::vector<std::string> operator[](const std::vector<std::string>& list) const {
    std::vector<std::string> renamed;
    for (const std::string& name : list) {
      renamed.push_back((*this)[name]);
      Allowance::spend(sizeof(std::string) + renamed.back().size());
    }
    return renamed;
  }

  const Frame* enclosing = nullptr;  // Null for the model and for a function, which sees nothing.
  const OnnxNode* call = nullptr;
  std::unordered_map<std::string_view, std::string> names;
};

// Each call of a function has its own copy of the lists among its attributes.
void spend_on_copy_of(const Attribute& attribute) {
  std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::ranges::range<Held>) {
          Allowance::spend(held.size() * sizeof(held.front()));
        }
        if constexpr (std::is_same_v<Held, std::vector<std::string>>) {
          for (const std::string& text : held) Allowance::spend(std::ssize(text));
        }
      },
      attribute);
}

class Inliner {
 public:
  explicit Inliner(const OnnxFunctions& functions) : functions_(functions) {}

  void expand(const std::vector<OnnxNode>& nodes, const Frame& frame, std::vector<OnnxNode>& into) {
    for (const OnnxNode& source : nodes) {
      OnnxNode node = resolved(source, frame);
      const auto function = functions_.find(node.op);
      if (function == functions_.end()) {
        into.push_back(std::move(node));
      } else {
        expand_call(std::move(node), function->second, into);
      }
    }
  }

 private:
  OnnxNode resolved(const OnnxNode& source, const Frame& frame) {
    limits::check_node_count(++node_count_);
    OnnxNode node = {frame.call != nullptr ? frame.call->name + "/" + source.name : source.name,
                     source.op, frame[source.inputs], frame[source.outputs]};
    Allowance::spend(node.name.size() + node.op.size());
    for (const auto& [name, attribute] : source.attributes) {
      set_attribute(node, name, attribute, frame);
    }
    for (const auto& [name, referred] : source.references) {
      require(frame.call != nullptr, "{} '{}' refers to '{}' outside a function", node.op,
              node.name, referred);
      const auto given = frame.call->attributes.find(referred);
      if (given != frame.call->attributes.end()) set_attribute(node, name, given->second, {});
    }
    return node;
  }

  void set_attribute(OnnxNode& node, const std::string& name, const Attribute& attribute,
                     const Frame& frame) {
    Allowance::spend(sizeof(attribute) + name.size());
    spend_on_copy_of(attribute);
    const auto* graph = std::get_if<Subgraph>(&attribute);
    node.attributes.emplace(name, graph != nullptr ? resolved(**graph, frame) : attribute);
  }

  Subgraph resolved(const OnnxGraph& source, const Frame& enclosing) {
    const Nesting nesting(depth_);
    Frame frame = {&enclosing, enclosing.call};
    name_the_rest(source, frame);
    OnnxGraph graph = {frame[source.inputs], frame[source.outputs]};
    for (const auto& [name, tensor] : source.initializers) {
      graph.initializers.emplace(frame[name], tensor);
    }
    for (const auto& [name, renamed] : frame.names) {
      const auto type = source.types.find(std::string(name));
      if (type != source.types.end()) graph.types.emplace(renamed, type->second);
    }
    expand(source.nodes, frame, graph.nodes);
    return std::make_shared<const OnnxGraph>(std::move(graph));
  }

  void expand_call(OnnxNode call, const OnnxFunction& function, std::vector<OnnxNode>& into) {
    const OnnxGraph& body = function.body;
    require(std::ranges::count(callers_, &function) == 0,
            "the function {} calls itself, which ONNX forbids. Export it as a loop", call.op);
    require(call.inputs.size() <= body.inputs.size() && call.outputs.size() <= body.outputs.size(),
            "{} '{}' has more inputs or outputs than its function", call.op, call.name);
    const Nesting nesting(depth_);
    for (const auto& [name, fallback] : function.defaults) set_attribute(call, name, fallback, {});

    Frame frame = {.call = &call};
    call.inputs.resize(body.inputs.size());
    for (size_t i = 0; i < body.inputs.size(); ++i) frame.names[body.inputs[i]] = call.inputs[i];
    std::vector<size_t> repeats;  // The outputs that are inputs or earlier outputs.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (call.outputs[i].empty()) continue;
      if (!frame.names.emplace(body.outputs[i], call.outputs[i]).second) repeats.push_back(i);
    }
    name_the_rest(body, frame);

    callers_.push_back(&function);
    expand(body.nodes, frame, into);
    callers_.pop_back();
    for (const size_t i : repeats) {
      into.push_back(
          resolved({call.name, "Identity", {frame[body.outputs[i]]}, {call.outputs[i]}}, Frame()));
    }
  }

  void name_the_rest(const OnnxGraph& graph, Frame& frame) {
    ++frame_count_;
    for (const std::string_view name : names_defined_in(graph)) {
      Allowance::spend(sizeof(std::string) + name.size());
      if (!name.empty())
        frame.names.emplace(name, fmt::format("{} (scope {})", name, frame_count_));
    }
  }

  const OnnxFunctions& functions_;
  std::vector<const OnnxFunction*> callers_;
  size_t node_count_ = 0;
  size_t frame_count_ = 0;
  int depth_ = 0;
};

}  // namespace

void inline_functions(OnnxGraph& graph, const OnnxFunctions& functions) {
  Inliner(functions).expand(std::exchange(graph.nodes, {}), {}, graph.nodes);
}

}  // namespace strop::formats::onnx
