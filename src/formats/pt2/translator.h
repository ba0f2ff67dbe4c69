#pragma once

#include "formats/lowering/evaluator.h"
#include "formats/lowering/float64_values.h"
#include "formats/pt2/scope.h"

namespace strop::formats::pt2 {

struct AtenOperator;

/// Adds the nodes of FX graphs to a `Graph`.
class Translator {
 public:
  explicit Translator(Graph& graph) : graph_(graph) {}

  Variables& variables() { return variables_; }
  Float64Values& float64() { return float64_; }

  /// The scope of `graph`, in which the caller binds the inputs. It lives as long as this.
  Scope& open(const FxGraph& graph) { return scopes_.emplace_back(graph); }

  /// Binds every node's results. What it cannot translate becomes an `Unsupported` node.
  void translate(Scope& scope);

 private:
  void translate_node(const FxNode& node, Scope& scope, const SourceEmitter& emitter);
  void lower(const FxNode& node, const AtenOperator& op, Scope& scope,
             const SourceEmitter& emitter);
  Terms results_of(const FxNode& node, const AtenOperator& op, const Scope& scope,
                   const SourceEmitter& emitter, std::optional<Term> self = {});
  Variable& variable_for(const FxNode& node, const AtenOperator& op, const Scope& scope,
                         size_t index, Term result);
  void inline_block(const FxNode& node, size_t position, Scope& scope);
  void branch(const FxNode& node, Scope& scope, const SourceEmitter& emitter);
  Scope& translate_block(const FxGraph* block, const std::vector<Argument>& operands,
                         const Scope& scope);
  void bind_block_results(const FxNode& node, const Scope& block, Scope& scope);
  void bind_unknown(const FxNode& node, Scope& scope);
  void add_unsupported(const FxNode& node, const std::string& reason, Scope& scope,
                       const SourceEmitter& emitter);

  Graph& graph_;
  Variables variables_;
  Evaluator evaluator_;
  Float64Values float64_{graph_, evaluator_};
  std::deque<Scope> scopes_;
};

}  // namespace strop::formats::pt2
