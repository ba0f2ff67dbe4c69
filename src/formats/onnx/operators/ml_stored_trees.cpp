#include "formats/onnx/operators/ml_stored_trees.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/limits.h"
#include "support/text.h"

namespace strop::formats::onnx {
namespace {

using TreeMode = StoredTrees::Mode;

constexpr size_t kMaxTreeNodes = 4'000'000;  // Of all the trees of one ensemble.
constexpr std::int64_t kMaxTreeDepth = 2'000;

void check_tree_nodes(size_t count) {
  if (count <= kMaxTreeNodes) return;
  limits::exceed(
      "its trees have more than {} nodes, which is the limit. Train fewer or smaller trees",
      with_commas(kMaxTreeNodes));
}

void check_tree_depth(std::int64_t depth) {
  if (depth <= kMaxTreeDepth) return;
  limits::exceed("a tree is more than {} tests deep, which is the limit. Train it with a max_depth",
                 with_commas(kMaxTreeDepth));
}

std::vector<double> tensor_reals(const StoredTensor& tensor) {
  return (tensor.type.is_float64() ? Doubles::from_bits(tensor.elements)
                                   : Doubles::of(tensor.elements))
      .values;
}

template <typename T>
std::vector<T> sized(std::vector<T> list, std::string_view name, size_t count) {
  require(list.size() == count, "its '{}' has {} elements, not {}", name, list.size(), count);
  return list;
}

Shape sized_integers(Call& call, const std::string& name, size_t count) {
  return sized(call.integers(name), name, count);
}

// What both spellings say of each node's test, but for its mode and value.
std::vector<StoredTrees::Node> tested_features(Call& call, size_t count) {
  constexpr std::string_view kNanPasses = "nodes_missing_value_tracks_true";
  call.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  const Shape features = sized_integers(call, "nodes_featureids", count);
  Shape nan_passes = call.integers(kNanPasses, Shape{});
  nan_passes = nan_passes.empty() ? Shape(count) : sized(nan_passes, kNanPasses, count);
  std::vector<StoredTrees::Node> nodes(count);
  for (size_t i = 0; i < count; ++i) {
    nodes[i] = {.nan_passes = nan_passes[i] != 0, .feature = features[i]};
  }
  return nodes;
}

TreeMode mode_called(const std::string& name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"});
  if (name == "LEAF") return TreeMode::Leaf;
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) refuse("the node mode '{}' is not supported", name);
  return static_cast<TreeMode>(found - kNames.begin());
}

Forest::Weight checked_weight(std::int64_t target, double value, std::int64_t targets) {
  require(target >= 0 && target < targets, "a leaf adds to score {}, but there are {}", target,
          targets);
  require(std::abs(value) <= std::numeric_limits<float>::max(), "a leaf has the weight {}", value);
  return {static_cast<std::int32_t>(target), static_cast<float>(value)};
}

// The largest float below `bound`, or equal to it if `may_equal`. NaN if there is none.
float float_under(double bound, bool may_equal) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (std::isnan(bound) || (bound == -HUGE_VAL && !may_equal)) return NAN;
  const auto near =
      static_cast<float>(std::isinf(bound) ? bound : std::clamp(bound, -kLargest, kLargest));
  return near < bound || (may_equal && near == bound) ? near : std::nextafter(near, -INFINITY);
}

// Brings the tests of one tree after another to the forest's one kind.
class TreePlanter {
 public:
  TreePlanter(const StoredTrees& trees, std::int64_t features, std::int64_t targets,
              const StoredTrees::Weigh& weigh)
      : trees_(trees), features_(features), weigh_(weigh), builder_(targets) {}

  std::shared_ptr<const Forest> run() && {
    for (; tree_ < trees_.roots.size(); ++tree_) builder_.add_tree(plant(trees_.roots[tree_], 0));
    std::shared_ptr<const Forest> forest = std::move(builder_).finish();
    check_tree_depth(forest->depth());
    return forest;
  }

 private:
  using Link = Forest::Link;

  struct Visit {
    size_t tree = SIZE_MAX;
    std::optional<Link> link;  // Empty while the node's children are being planted.
  };

  Link plant(size_t index, std::int64_t depth) {
    Visit& visit = visits_[index];
    if (visit.tree == tree_) {
      require(visit.link.has_value(), "tree {} has a cycle. Export the model again", tree_);
      return *visit.link;
    }
    visit = {tree_};
    check_tree_depth(depth);
    const StoredTrees::Node& node = trees_.nodes[index];
    check_tree_nodes(++planted_);
    if (node.mode == TreeMode::Leaf)
      return visit.link.emplace(builder_.leaf(weigh_(node.weights, tree_)));

    require(node.feature >= 0 && node.feature < features_,
            "tree {} reads feature {}, but the input has {}", tree_, node.feature, features_);
    const Link if_true = plant(node.if_true, depth + 1);
    return visit.link.emplace(test(index, if_true, plant(node.if_false, depth + 1)));
  }

  Link test(size_t index, Link if_true, Link if_false) {
    const StoredTrees::Node& node = trees_.nodes[index];
    const auto feature = static_cast<std::int32_t>(node.feature);
    const bool is_low_true = node.mode == TreeMode::AtMost || node.mode == TreeMode::Below;
    switch (node.mode) {
      case TreeMode::Equal:
        return member_test(feature, {node.value}, node.nan_passes, if_true, if_false);
      case TreeMode::Unequal: return member_test(feature, {node.value}, false, if_false, if_true);
      case TreeMode::Member:
        check_tree_nodes(planted_ += trees_.members.at(index).size());
        return member_test(feature, trees_.members.at(index), node.nan_passes, if_true, if_false);
      default: break;
    }
    if (is_low_true || std::isnan(node.value)) {
      const float threshold = float_under(node.value, node.mode == TreeMode::AtMost);
      return builder_.branch({feature, threshold, node.nan_passes, if_true, if_false});
    }
    const float threshold = float_under(node.value, node.mode == TreeMode::Above);
    return builder_.branch({feature, threshold, !node.nan_passes, if_false, if_true});
  }

  Link member_test(std::int32_t feature, std::vector<double> members, bool holds_nan, Link inside,
                   Link outside) {
    std::erase_if(members, [](double member) { return float_under(member, true) != member; });
    std::ranges::sort(members);
    const Link search = search_among(feature, members, inside, outside);
    return holds_nan ? builder_.branch({feature, NAN, true, inside, search}) : search;
  }

  // A binary search. NaN goes high throughout, and so comes out `outside`.
  Link search_among(std::int32_t feature, std::span<const double> members, Link inside,
                    Link outside) {
    if (members.empty()) return outside;
    const size_t middle = members.size() / 2;
    const Link below = search_among(feature, members.first(middle), inside, outside);
    const Link above = search_among(feature, members.subspan(middle + 1), inside, outside);
    const Link at_most =
        builder_.branch({feature, float_under(members[middle], false), false, below, inside});
    return builder_.branch({feature, float_under(members[middle], true), false, at_most, above});
  }

  const StoredTrees& trees_;
  std::int64_t features_;
  const StoredTrees::Weigh& weigh_;
  ForestBuilder builder_;
  std::vector<Visit> visits_ = std::vector<Visit>(trees_.nodes.size());
  size_t tree_ = 0;
  size_t planted_ = 0;
};

}  // namespace

std::vector<double> tree_reals(Call& call, const std::string& name) {
  if (call.has(name + "_as_tensor")) return tensor_reals(call.tensor(name + "_as_tensor"));
  if (!call.has(name)) return {};
  const std::vector<float> values = call.reals(name);
  return {values.begin(), values.end()};
}

StoredTrees StoredTrees::with_node_ids(Call& call, const std::string& stem, std::int64_t targets) {
  const Shape tree_ids = call.integers("nodes_treeids");
  const size_t count = tree_ids.size();
  check_tree_nodes(count);
  StoredTrees trees = {tested_features(call, count)};

  const Shape node_ids = sized_integers(call, "nodes_nodeids", count);
  std::map<std::int64_t, std::unordered_map<std::int64_t, size_t>> indices;
  for (size_t i = 0; i < count; ++i) {
    if (!indices.contains(tree_ids[i])) trees.roots.push_back(i);
    require(indices[tree_ids[i]].emplace(node_ids[i], i).second,
            "tree {} has node {} twice. Export the model again", tree_ids[i], node_ids[i]);
  }
  const auto index_of = [&](std::int64_t tree, std::int64_t node) {
    const auto& of_tree = indices[tree];
    const auto found = of_tree.find(node);
    require(found != of_tree.end(),
            "tree {} refers to node {}, which it lacks. Export the model again", tree, node);
    return found->second;
  };

  const auto modes = sized(call.texts("nodes_modes"), "nodes_modes", count);
  const auto values = sized(tree_reals(call, "nodes_values"), "nodes_values", count);
  const Shape if_true = sized_integers(call, "nodes_truenodeids", count);
  const Shape if_false = sized_integers(call, "nodes_falsenodeids", count);
  for (size_t i = 0; i < count; ++i) {
    Node& node = trees.nodes[i];
    node.mode = mode_called(modes[i]);
    if (node.mode == Mode::Leaf) continue;
    node.value = values[i];
    node.if_true = index_of(tree_ids[i], if_true[i]);
    node.if_false = index_of(tree_ids[i], if_false[i]);
  }

  const std::vector<double> weights = tree_reals(call, stem + "_weights");
  const Shape of_tree = sized_integers(call, stem + "_treeids", weights.size());
  const Shape of_node = sized_integers(call, stem + "_nodeids", weights.size());
  const Shape of_target = sized_integers(call, stem + "_ids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    trees.nodes[index_of(of_tree[i], of_node[i])].weights.push_back(
        checked_weight(of_target[i], weights[i], targets));
  }
  return trees;
}

StoredTrees StoredTrees::with_leaf_lists(Call& call, std::int64_t targets) {
  const std::vector<double> values = tensor_reals(call.tensor("nodes_splits"));
  const std::vector<double> weights = tensor_reals(call.tensor("leaf_weights"));
  const size_t count = values.size();
  check_tree_nodes(count + weights.size());
  StoredTrees trees = {tested_features(call, count)};
  const Shape of_target = sized_integers(call, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    trees.nodes.push_back({.weights = {checked_weight(of_target[i], weights[i], targets)}});
  }

  const auto index_of = [&](std::int64_t id, bool is_leaf) {
    require(id >= 0 && std::cmp_less(id, is_leaf ? weights.size() : count),
            "a tree refers to {} {}, which it lacks. Export the model again",
            is_leaf ? "leaf" : "node", id);
    return (is_leaf ? count : 0) + static_cast<size_t>(id);
  };
  for (const auto& [side, child] :
       {std::pair("true", &Node::if_true), std::pair("false", &Node::if_false)}) {
    const Shape ids = sized_integers(call, fmt::format("nodes_{}nodeids", side), count);
    const Shape are_leaves = sized_integers(call, fmt::format("nodes_{}leafs", side), count);
    for (size_t i = 0; i < count; ++i) trees.nodes[i].*child = index_of(ids[i], are_leaves[i] != 0);
  }
  for (const std::int64_t root : call.integers("tree_roots"))
    trees.roots.push_back(index_of(root, false));

  const auto modes = sized(tensor_reals(call.tensor("nodes_modes")), "nodes_modes", count);
  std::vector<double> members;
  if (call.has("membership_values")) members = tensor_reals(call.tensor("membership_values"));
  auto next_set = members.begin();
  for (size_t i = 0; i < count; ++i) {
    require(modes[i] >= 0 && modes[i] <= static_cast<int>(Mode::Member), "node {} has the mode {}",
            i, modes[i]);
    trees.nodes[i].mode = static_cast<Mode>(static_cast<int>(modes[i]));
    trees.nodes[i].value = values[i];
    if (trees.nodes[i].mode != Mode::Member) continue;
    require(next_set != members.end(), "its 'membership_values' lack the set of node {}", i);
    const auto end = std::find_if(next_set, members.end(), [](double x) { return std::isnan(x); });
    trees.members[i].assign(next_set, end);
    next_set = end == members.end() ? end : end + 1;
  }
  return trees;
}

std::shared_ptr<const Forest> StoredTrees::forest(std::int64_t features, std::int64_t targets,
                                                  const Weigh& weigh) const {
  require(!roots.empty(), "it has no trees");
  return TreePlanter(*this, features, targets, weigh).run();
}

}  // namespace strop::formats::onnx
