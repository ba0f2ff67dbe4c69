#pragma once

#include <cstdint>
#include <unordered_set>

#include "ir/graph.h"

/// The limits on what operators ask for together. Only types are looked at, so nothing is allocated
/// or computed before a refusal.
namespace strop {

/// Multiply-accumulates or elements pooled; for other operators, the elements read or written.
/// Capped just past the limit, so that a sum over all nodes cannot overflow.
std::int64_t operations_of(const Node& node);

/// Fails if one call of `graph` needs too much memory or time.
void check_demands(const Graph& graph);

/// Adds up what it takes to work out nodes that depend only on constants and on each other.
class FoldingDemands {
 public:
  void add(const Node& node);

  /// Whether adding `node` would keep the operations within their limit.
  bool has_time_for(const Node& node) const;

  /// Fails if that is too much for the constants that they start from.
  void check() const;

 private:
  std::unordered_set<const Value*> sources_;
  std::int64_t source_bytes_ = 0;
  std::int64_t result_bytes_ = 0;
  std::int64_t operations_ = 0;
};

}  // namespace strop
