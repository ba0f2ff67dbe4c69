#include "formats/pt2/scope.h"

#include "support/error.h"

namespace strop::formats::pt2 {
namespace {

void collect_named(const Argument& argument, std::vector<const Argument*>& named) {
  if (argument.kind == Argument::Kind::Tensor || argument.kind == Argument::Kind::Symbol) {
    named.push_back(&argument);
  }
  for (const Argument& item : argument.items) collect_named(item, named);
}

}  // namespace

Scope::Scope(const FxGraph& graph) : graph_(graph) {
  for (const Argument& output : graph.outputs) used_.insert(output.text);
  for (const FxNode& node : graph.nodes) {
    for (const Argument* argument : named_arguments(node)) used_.insert(argument->text);
  }
}

void Scope::bind(const std::string& name, Binding binding) {
  require(bindings_.emplace(name, binding).second, "'{}' is defined twice", name);
}

const Scope::Binding& Scope::at(const std::string& name) const {
  const auto found = bindings_.find(name);
  require(found != bindings_.end(), "'{}' is used before it is defined", name);
  return found->second;
}

Variable& Scope::variable(const std::string& name) const {
  Variable* bound = at(name).variable;
  require(bound != nullptr, "'{}' is not a tensor", name);
  return *bound;
}

std::vector<const Argument*> named_arguments(const FxNode& node) {
  std::vector<const Argument*> named;
  for (const FxNode::Input& input : node.inputs) collect_named(input.argument, named);
  return named;
}

}  // namespace strop::formats::pt2
