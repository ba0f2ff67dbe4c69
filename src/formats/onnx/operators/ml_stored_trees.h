#pragma once

// The trees in the attributes of an ONNX-ML node, in either of their two spellings.

#include <functional>

#include "formats/onnx/call.h"
#include "ir/ops/trees.h"

namespace strop::formats::onnx {

struct StoredTrees {
  /// The tests are in the order of the codes of `TreeEnsemble`.
  enum class Mode { AtMost, Below, AtLeast, Above, Equal, Unequal, Member, Leaf };

  struct Node {
    Mode mode = Mode::Leaf;
    bool nan_passes = false;
    std::int64_t feature = 0;
    double value = 0;
    size_t if_true = 0;
    size_t if_false = 0;
    Forest::Leaf weights;  ///< As they are listed, with zeros.
  };

  std::vector<Node> nodes;
  std::map<size_t, std::vector<double>> members;  ///< By node.
  std::vector<size_t> roots;

  /// Of `TreeEnsembleClassifier`, whose `stem` is "class", or of the regressor, with "target".
  static StoredTrees with_node_ids(Call& call, const std::string& stem, std::int64_t targets);

  /// Of `TreeEnsemble`.
  static StoredTrees with_leaf_lists(Call& call, std::int64_t targets);

  /// What a leaf of the tree with this index is to add.
  using Weigh = std::function<Forest::Leaf(const Forest::Leaf& stored, size_t tree)>;

  /// Fails on a cycle, on a feature that rows of `features` lack, and past the limits on trees.
  std::shared_ptr<const Forest> forest(std::int64_t features, std::int64_t targets,
                                       const Weigh& weigh) const;
};

/// The attribute `name`, or else the tensor in `name` + "_as_tensor". Empty without either.
std::vector<double> tree_reals(Call& call, const std::string& name);

}  // namespace strop::formats::onnx
