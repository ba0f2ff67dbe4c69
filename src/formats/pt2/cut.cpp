#include "formats/pt2/cut.h"

#include <algorithm>

#include "formats/pt2/operators/operators.h"
#include "formats/pt2/scope.h"

namespace strop::formats::pt2 {
namespace {

const FxGraph* graph_in(const FxNode::Input& input) { return input.argument.graph.get(); }

void collect_layers(const FxNode& node, std::vector<std::string>& layers) {
  layers.push_back(node.name);
  if (!node.module.empty()) layers.push_back(node.module);
  for (const FxNode::Input& input : node.inputs) {
    if (graph_in(input) == nullptr) continue;
    for (const FxNode& inner : graph_in(input)->nodes) collect_layers(inner, layers);
  }
}

// Which tensors share memory, and how often that was written to so far. Each write in place makes a
// new version of the memory, which later readers observe.
class Versions {
 public:
  explicit Versions(const Program& program) {
    for (const StoredInput& input : program.stored_inputs) stored_.insert(input.tensor);
  }

  static std::string at_start(const std::string& tensor) { return tensor + " 0"; }

  void link(const FxNode& node, Step& step) {
    for (const std::string& tensor : step.reads) step.observes.push_back(current(owner(tensor)));
    // A node that holds a graph may do anything to any of its arguments.
    const bool holds_graph = std::ranges::any_of(node.inputs, graph_in);
    const size_t touched = holds_graph ? step.reads.size() : std::min<size_t>(step.reads.size(), 1);
    const bool writes = holds_graph || is_in_place(node.target);
    const AtenOperator* op = find_operator(node.target);
    if (touched == 0 || (!writes && op != nullptr && op->memory == Memory::Fresh)) return;

    for (const std::string& result : step.writes) owners_[result] = owner(step.reads.front());
    for (size_t i = 0; writes && i < touched; ++i) {
      const std::string memory = owner(step.reads[i]);
      ++writes_[memory];
      step.changes.push_back(current(memory));
      if (stored_.contains(memory)) step.changes.push_back(at_start(memory));
    }
  }

 private:
  std::string owner(const std::string& tensor) const {
    const auto found = owners_.find(tensor);
    return found != owners_.end() ? found->second : tensor;
  }
  std::string current(const std::string& memory) {
    return memory + " " + std::to_string(writes_[memory]);
  }

  std::unordered_set<std::string> stored_;
  std::unordered_map<std::string, std::string> owners_;
  std::unordered_map<std::string, int> writes_;
};

// A later operator may overwrite the tensor in place, so it is copied as soon as it is made.
Argument add_snapshot(FxGraph& graph, const NamedTensor& output) {
  Argument tensor = {.kind = Argument::Kind::Tensor, .text = output.tensor};
  const auto maker = std::ranges::find_if(graph.nodes, [&](const FxNode& node) {
    return std::ranges::count(node.outputs, output.tensor, &Argument::text) > 0;
  });
  if (maker == graph.nodes.end()) return tensor;
  Argument copy = {.kind = Argument::Kind::Tensor, .text = "output " + output.name};
  graph.tensors.emplace(copy.text, graph.meta(output.tensor));
  graph.nodes.insert(
      maker + 1, {output.name, "aten.clone.default", maker->module, {{"self", tensor}}, {copy}});
  return copy;
}

}  // namespace

Dataflow dataflow_of(const Program& program) {
  std::unordered_multimap<std::string, std::string> buffers_by_next_value;
  for (const auto& [tensor, path] : program.stored_inputs) {
    const auto mutation = program.mutations.find(path);
    if (mutation != program.mutations.end())
      buffers_by_next_value.emplace(mutation->second, tensor);
  }
  Dataflow flow = {.inputs = program.user_inputs};
  Versions versions(program);
  for (const FxNode& node : program.graph.nodes) {
    Step& step = flow.steps.emplace_back();
    collect_layers(node, step.layers);
    for (const Argument* argument : named_arguments(node)) step.reads.push_back(argument->text);
    for (const Argument& output : node.outputs) {
      if (!output.text.empty()) step.writes.push_back(output.text);
      for (auto [found, end] = buffers_by_next_value.equal_range(output.text); found != end;
           ++found) {
        step.changes.push_back(Versions::at_start(found->second));
      }
    }
    versions.link(node, step);
  }
  for (size_t i = 0; i < program.user_outputs.size(); ++i) {
    flow.outputs.push_back({program.output_name(i), program.user_outputs[i].text});
  }
  return flow;
}

void cut_program(Program& program, ReadOptions& options) {
  Cut cut = cut_at(dataflow_of(program), options.outputs);
  cut.drop_steps_from(program.graph.nodes);
  program.graph.outputs.clear();
  for (const auto& [tensor, path] : program.stored_inputs) {
    const auto mutation = program.mutations.find(path);
    if (mutation == program.mutations.end()) continue;
    if (!cut.needed.contains(tensor)) {
      program.mutations.erase(mutation);
      continue;
    }
    // An input, or another buffer, may become this buffer's next value without any node.
    cut.needed.insert(mutation->second);
    program.graph.outputs.push_back({.kind = Argument::Kind::Tensor, .text = mutation->second});
  }
  cut.drop_inputs_from(program.user_inputs, options);

  program.user_outputs.clear();
  program.output_keys.clear();
  for (const NamedTensor& output : cut.outputs) {
    program.user_outputs.push_back(add_snapshot(program.graph, output));
    program.graph.outputs.push_back(program.user_outputs.back());
    program.output_keys.push_back(output.name);
  }
}

}  // namespace strop::formats::pt2
