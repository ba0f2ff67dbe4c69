#pragma once

#include <unordered_map>
#include <unordered_set>

#include "formats/pt2/program.h"
#include "formats/pt2/variable.h"

namespace strop::formats::pt2 {

/// What the names of one FX graph stand for.
class Scope {
 public:
  /// A tensor or a symbolic number.
  struct Binding {
    Variable* variable = nullptr;
    std::optional<Number> number;
  };

  explicit Scope(const FxGraph& graph);

  const FxGraph& graph() const { return graph_; }

  /// Whether a node or the graph's output names it.
  bool is_used(const std::string& name) const { return used_.contains(name); }

  /// Both fail unless each name is bound once, and before it is looked up.
  void bind(const std::string& name, Binding binding);
  const Binding& at(const std::string& name) const;

  /// Fails if `name` is a number.
  Variable& variable(const std::string& name) const;

 private:
  const FxGraph& graph_;
  std::unordered_set<std::string> used_;
  std::unordered_map<std::string, Binding> bindings_;
};

/// The tensors and symbolic numbers among a node's arguments.
std::vector<const Argument*> named_arguments(const FxNode& node);

}  // namespace strop::formats::pt2
