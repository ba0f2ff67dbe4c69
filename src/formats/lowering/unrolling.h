#pragma once

// What the readers share to turn loops and branches into a graph without either.

#include <string_view>

#include "formats/lowering/evaluator.h"
#include "formats/lowering/tensor_lists.h"
#include "ir/limits.h"
#include "ir/term.h"

namespace strop::formats {

/// How deep loops, branches and functions may lie within each other.
constexpr int kMaxNesting = 32;
constexpr std::int64_t kMaxLoopSteps = 50'000;

/// Counts one more level in `depth` while it lives. Fails past the limit.
class Nesting {
 public:
  explicit Nesting(int& depth);
  ~Nesting() { --depth_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

  static void check(int depth);

 private:
  int& depth_;
};

/// Bounds the work of reading subgraphs again and again, which need not add a node to the graph.
class Unrolling {
 public:
  /// Call this each time a subgraph is read, and keep the result meanwhile.
  [[nodiscard]] Nesting enter(size_t operators, size_t ports);

  /// Call this before a loop takes its step number `steps`, counted from 1. Fails past the limit.
  void reach_step(std::int64_t steps);
  bool has_loops() const { return has_loops_; }

 private:
  int depth_ = 0;
  size_t operators_ = 0;
  bool has_loops_ = false;
};

/// Empty if `condition`, which must be a single bool, depends on data.
std::optional<bool> known_truth(const Value& condition, Evaluator& evaluator);

/// Why a loop is refused whose count or condition is not known while reading.
constexpr std::string_view kOpenLoop =
    "its number of steps depends on data. If an input gives it, fix that with --const. Otherwise "
    "export a fixed number of steps, or one step whose state --state carries";

/// A branch on a condition that is computed at run time. Both sides run, and one's results are
/// picked. Make this before adding the nodes of either side.
class Fork {
 public:
  /// `condition` is a single bool.
  explicit Fork(Term condition);

  /// The results of `taken` where the condition holds, and else those of `other`. A side that is
  /// not picked reads at index 0 and divides integers by 1, so that it cannot fail the run.
  Terms join(const Terms& taken, const Terms& other, const TensorLists& lists) const;

 private:
  void guard_side(const Terms& results, bool runs_if) const;

  Term condition_;
  int first_value_id_;
};

/// The way out of a refusal that a condition known while reading would avoid.
constexpr std::string_view kPinTheCondition =
    "If its condition comes from an input, give that with --const";

}  // namespace strop::formats
