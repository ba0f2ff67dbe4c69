#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "formats/lowering/refusal.h"
#include "ir/graph.h"

namespace strop::formats {

/// A value that is needed while reading depends on the model's inputs.
class NotKnown : public Refusal {
 public:
  using Refusal::Refusal;
};

/// Works out values that depend on constants alone, such as shape arithmetic, when a reader needs
/// their elements. It leaves the graph as it is, and visits each node once.
class Evaluator {
 public:
  /// Null if the value depends on an input, a state or an unsupported operator.
  const Tensor* find(const Value& value);

  /// As `find`, but throws `NotKnown`, calling the value `what`.
  const Tensor& get(const Value& value, std::string_view what);

 private:
  bool is_settled(const Value& value) const;
  const Tensor* settled(const Value& value) const;
  void settle(const Node& node);

  std::unordered_map<const Value*, std::optional<Tensor>> results_;
  std::int64_t bytes_held_ = 0;
};

}  // namespace strop::formats
