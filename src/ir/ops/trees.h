#pragma once

// Forests and boosted trees. Readers bring every kind of test to one, `feature <= threshold`.

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ir/op.h"

namespace strop {

struct Forest {
  /// The index of a branch, or the complement of the index of a leaf.
  using Link = std::int32_t;

  struct Branch {
    std::int32_t feature = 0;
    float threshold = 0;  ///< NaN if no number goes to `low`. Never -0.
    bool nan_is_low = false;
    Link low = 0;  ///< Taken if the feature is at most the threshold.
    Link high = 0;
  };

  struct Weight {
    std::int32_t target = 0;
    float value = 0;

    auto operator<=>(const Weight&) const = default;
  };

  /// By ascending target, and without zeros.
  using Leaf = std::vector<Weight>;

  /// Each comes after those that it links to. It belongs to one tree, but may have several parents.
  std::vector<Branch> branches;
  std::vector<Leaf> leaves;  ///< No two are alike.
  std::vector<Link> roots;
  std::int64_t features = 0;  ///< One more than the last that a branch reads.
  std::int64_t targets = 1;

  static bool is_leaf(Link link) { return link < 0; }
  const Leaf& leaf(Link link) const { return leaves[~link]; }

  /// How often a call comes to each branch, if both sides of every branch are as likely.
  std::vector<double> visits() const;
  double total_visits() const;

  /// The most branches from a root to a leaf.
  std::int64_t depth() const;
};

/// An integer that orders floats as they compare, for kernels that do without an FPU. NaN, as a
/// threshold, is just below negative infinity.
std::int32_t order_key(float number);

/// Builds a forest from its leaves up.
class ForestBuilder {
 public:
  explicit ForestBuilder(std::int64_t targets) : forest_{.targets = targets} {}

  /// `weights` are not NaN.
  Forest::Link leaf(Forest::Leaf weights);

  /// Adds nothing if both sides are the same.
  Forest::Link branch(Forest::Branch branch);

  void add_tree(Forest::Link root) { forest_.roots.push_back(root); }
  std::shared_ptr<const Forest> finish() && { return std::make_shared<Forest>(std::move(forest_)); }

 private:
  Forest forest_;
  std::map<Forest::Leaf, Forest::Link> links_of_leaves_;
};

/// Takes float rows [N,F], and gives [N,targets]: the sums of the leaves that a row comes to.
/// Every target adds them in the order of the trees, so that ties between classes fall alike.
struct TreeEnsemble {
  std::shared_ptr<const Forest> forest;

  static std::string_view name() { return "TreeEnsemble"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Matrix, {1}}; }
  bool operator==(const TreeEnsemble&) const = default;
};

}  // namespace strop
