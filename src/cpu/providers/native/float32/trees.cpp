// Walks several trees in step and without branches, so that their loads overlap and no test is
// mispredicted.

#include "ir/ops/trees.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"

namespace strop::cpu::native {
namespace {

class TreeKernel final : public Kernel {
 public:
  TreeKernel(const Routines& /*routines*/, const StepResources& resources, const Node* node)
      : threads_(resources.threads),
        node_(*node),
        forest_(*node->as<TreeEnsemble>().forest),
        first_leaf_(static_cast<std::uint32_t>(forest_.branches.size())) {
    for (const Forest::Branch& branch : forest_.branches) {
      tests_.push_back(
          {2 * static_cast<std::uint32_t>(branch.feature) + (branch.nan_is_low ? 1 : 0),
           order_key(branch.threshold),
           {index_of(branch.low), index_of(branch.high)}});
    }
    for (const Forest::Leaf& leaf : forest_.leaves) {
      const auto own = static_cast<std::uint32_t>(tests_.size());
      tests_.push_back({.next = {own, own}});
      weights_.insert(weights_.end(), leaf.begin(), leaf.end());
      weight_ends_.push_back(weights_.size());
    }
    for (const Forest::Link root : forest_.roots) roots_.push_back(index_of(root));
    while (roots_.size() % kTreesInStep != 0) roots_.push_back(first_leaf_);
  }

  std::int64_t scratch_bytes() const override { return rows() * keys_per_row() * 4; }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<float>(node_.input(0));
    output_ = memory.write<float>(node_.output());
    keys_ = reinterpret_cast<std::int32_t*>(scratch);
  }

  void run() override {
    share_out(threads_, rows(), std::ssize(roots_) * kTreesInStep, [&](Range range) {
      for (std::int64_t row = range.begin; row < range.end; ++row) run_row(row);
    });
  }

 private:
  static constexpr int kTreesInStep = 8;

  // A leaf is a test that leads back to itself.
  struct Test {
    std::uint32_t key = 0;
    std::int32_t threshold = 0;
    std::array<std::uint32_t, 2> next;
  };

  std::int64_t rows() const { return node_.input(0).shape()[0]; }
  std::int64_t keys_per_row() const { return 2 * std::max<std::int64_t>(forest_.features, 1); }

  std::uint32_t index_of(Forest::Link link) const {
    return Forest::is_leaf(link) ? first_leaf_ + ~link : link;
  }

  void run_row(std::int64_t row) const {
    const float* x = input_ + row * node_.input(0).shape()[1];
    std::int32_t* keys = keys_ + row * keys_per_row();
    for (std::int64_t i = 0; i < keys_per_row() / 2; ++i) {
      keys[2 * i + 1] = order_key(x[i]);
      keys[2 * i] = std::isnan(x[i]) ? INT32_MAX : keys[2 * i + 1];
    }
    float* sums = output_ + row * forest_.targets;
    std::fill_n(sums, forest_.targets, 0.0F);
    for (size_t first = 0; first < roots_.size(); first += kTreesInStep) {
      std::array<std::uint32_t, kTreesInStep> at = {};
      std::copy_n(&roots_[first], kTreesInStep, at.begin());
      while (std::ranges::min(at) < first_leaf_) {
        for (std::uint32_t& index : at) {
          const Test& test = tests_[index];
          index = test.next[keys[test.key] > test.threshold ? 1 : 0];
        }
      }
      for (size_t tree = 0; tree < std::min(at.size(), forest_.roots.size() - first); ++tree) {
        const size_t leaf = at[tree] - first_leaf_;
        for (size_t i = weight_ends_[leaf]; i < weight_ends_[leaf + 1]; ++i) {
          sums[weights_[i].target] += weights_[i].value;
        }
      }
    }
  }

  ThreadPool& threads_;
  const Node& node_;
  const Forest& forest_;
  std::uint32_t first_leaf_;
  std::vector<Test> tests_;
  std::vector<std::uint32_t> roots_;
  std::vector<Forest::Weight> weights_;
  std::vector<size_t> weight_ends_ = {0};
  const float* input_ = nullptr;
  float* output_ = nullptr;
  std::int32_t* keys_ = nullptr;
};

}  // namespace

void consider_trees(const Request& request) {
  const Node& node = request.node();
  if (!node.is<TreeEnsemble>()) return;
  request.offer<TreeKernel>({&node}, estimate_ns({.bytes = bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
