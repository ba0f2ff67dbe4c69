#include "formats/tflite/read/cut.h"

#include <ranges>
#include <unordered_map>

#include "formats/tflite/read/sources.h"

namespace strop::formats::tflite {
namespace {

// Tensors may share a name, and the later ones then get their index added to it.
class UniqueNames {
 public:
  explicit UniqueNames(const fb::Subgraph& subgraph) : subgraph_(subgraph) {}

  std::string of(std::int64_t tensor) {
    std::string name = tensor_name(subgraph_, tensor);
    while (indices_.try_emplace(name, tensor).first->second != tensor) {
      name += "#" + std::to_string(tensor);
    }
    return name;
  }

  std::vector<std::string> of(const flatbuffers::Vector<std::int32_t>* tensors) {
    std::vector<std::string> names;
    for (const std::int64_t tensor : integers_of(tensors)) {
      if (tensor >= 0) names.push_back(of(tensor));
    }
    return names;
  }

  std::int64_t index_of(const std::string& name) const { return indices_.at(name); }

 private:
  const fb::Subgraph& subgraph_;
  std::unordered_map<std::string, std::int64_t> indices_;
};

// Links the operators that read a variable to those that assign it. A loop or a branch may do both
// to any variable, so `kAnyVariable` stands for all of them.
class VariableLinks {
 public:
  void link(const fb::Operator& op, fb::Builtin builtin, Step& step) {
    if (const auto* handle = op.options_as_VarHandleOptions(); handle && !step.writes.empty()) {
      variables_[step.writes.front()] = "variable " + flatbuffers::GetString(handle->shared_name());
      step.observes = {kAnyVariable};
    } else if (builtin == fb::Builtin::CALL_ONCE) {
      step.changes = {kAnyVariable};
      has_variables_ = true;
    } else if (builtin == fb::Builtin::WHILE || builtin == fb::Builtin::IF) {
      if (!has_variables_ && variables_.empty()) return;
      step.changes = {kAnyVariable};
      step.observes = {kAnyVariable, kEveryVariable};
    } else if (!step.reads.empty() && variables_.contains(step.reads.front())) {
      const std::string& variable = variables_.at(step.reads.front());
      if (builtin == fb::Builtin::ASSIGN_VARIABLE) step.changes = {variable, kEveryVariable};
      if (builtin == fb::Builtin::READ_VARIABLE) step.observes = {variable};
    }
  }

 private:
  static constexpr const char* kAnyVariable = "any variable";
  static constexpr const char* kEveryVariable = "every variable";

  std::unordered_map<std::string, std::string> variables_;  ///< By the tensor that is its handle.
  bool has_variables_ = false;
};

Dataflow dataflow_by(UniqueNames& names, const File& file, const EntryPoint& entry) {
  Dataflow flow;
  for (const Port& input : entry.inputs) flow.inputs.push_back(names.of(input.tensor));
  for (const Port& output : entry.outputs) {
    flow.outputs.push_back({output.name, names.of(output.tensor)});
  }
  const auto* operators = entry.subgraph.operators();
  VariableLinks variables;
  for (size_t i = 0; operators != nullptr && i < operators->size(); ++i) {
    const fb::Operator& op = *operators->Get(i);
    Origin origin = origin_of(file, entry.subgraph, op, i);
    origin.sources.insert(origin.sources.begin(), origin.name);
    flow.steps.push_back({origin.sources, names.of(op.inputs()), names.of(op.outputs())});
    variables.link(op, builtin_of(file.code_of(op)), flow.steps.back());
  }
  return flow;
}

}  // namespace

Dataflow dataflow_of(const File& file, const EntryPoint& entry) {
  UniqueNames names(entry.subgraph);
  return dataflow_by(names, file, entry);
}

std::vector<bool> cut_entry(const File& file, EntryPoint& entry, ReadOptions& options) {
  UniqueNames tensors(entry.subgraph);
  const Cut cut = cut_at(dataflow_by(tensors, file, entry), options.outputs);
  const auto is_dropped = [&](const Port& input) {
    return !cut.needed.contains(tensors.of(input.tensor));
  };
  for (const Port& input : entry.inputs | std::views::filter(is_dropped)) {
    options.unpin(input.name);
    options.unpin(tensors.of(input.tensor));
  }
  std::erase_if(entry.inputs, is_dropped);
  entry.outputs.clear();
  for (const auto& [name, tensor] : cut.outputs) {
    entry.outputs.push_back({tensors.index_of(tensor), name});
  }
  return cut.keeps_step;
}

}  // namespace strop::formats::tflite
