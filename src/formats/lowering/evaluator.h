#pragma once

#include <string_view>
#include <unordered_map>

#include "formats/lowering/refusal.h"
#include "ir/demands.h"
#include "ir/graph.h"

namespace strop::formats {

/// A value that is needed while reading depends on the model's inputs.
class NotKnown : public Refusal {
 public:
  using Refusal::Refusal;
};

/// Works out values that depend on constants alone, such as shape arithmetic, when a reader needs
/// their elements. It leaves the graph as it is; each node is computed at most once.
class Evaluator {
 public:
  /// Null if the value depends on an input, a state or an unsupported operator.
  const Tensor* find(const Value& value);

  /// As `find`, but throws `NotKnown`, calling the value `what`.
  const Tensor& get(const Value& value, std::string_view what);

 private:
  bool is_known(const Value& value);
  const Tensor* result_of(const Value& value) const;
  void evaluate(const Node& node);

  std::unordered_map<const Node*, bool> is_known_;
  std::unordered_map<const Node*, Tensors> results_;
  FoldingDemands demands_;
};

}  // namespace strop::formats
