// Trees as instructions. A test is a comparison and a branch, and the sums stay in float registers.
//
//     r0, r1      the two sides of a test      r10       the bits that only NaN exceeds, shifted
//     r2 to r7    the most visited operands    r11, r12  the grid's rounding, and minus its base
//     r8          the input                    lr        the rows of leaves with many weights

#include "mcu/isa/dsp/tree_code.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "mcu/isa/dsp/branchy_code.h"
#include "mcu/isa/dsp/tree_operands.h"
#include "mcu/portable/classical/packed_forest.h"

namespace strop::mcu::arm::dsp {
namespace {

constexpr std::int64_t kMostOperandsOnStack = 120;
constexpr std::int64_t kMostSums = 28;
constexpr size_t kMostCodedNodes = 30'000;  // A conditional branch reaches a MiB.

struct CodedForest {
  Assembly code;
  std::int64_t bytes = 0;
  std::vector<float> rows;
  std::int64_t cycles = 0;
};

// That of a forest whose leaves are pure, where each tree casts a vote.
float most_common_weight(const Forest& forest) {
  std::map<float, int> counts = {{0, 0}};
  for (const Forest::Branch& branch : forest.branches) {
    for (const Forest::Link link : {branch.low, branch.high}) {
      if (Forest::is_leaf(link) && forest.leaf(link).size() == 1)
        ++counts[forest.leaf(link)[0].value];
    }
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

class TreeCoder {
 public:
  explicit TreeCoder(const Forest& forest) : forest_(forest), sums_(forest.targets) {
    for (size_t i = kOperandsInRegisters; i < plan_.operands.size(); ++i) {
      // Fetching one where it is tested takes ten bytes more, and as long as storing it first.
      const bool pays = plan_.operands[i].visits > 2 || plan_.operands[i].tests > 2;
      if (pays && std::ssize(stack_offsets_) < kMostOperandsOnStack) {
        stack_offsets_.emplace(i, 4 * stack_offsets_.size());
      } else {
        plan_.operands[i].ranks.clear();
      }
    }
  }

  CodedForest run() && {
    enter();
    for (const Forest::Link root : forest_.roots) write_tree(root);
    leave();
    auto [code, bytes] = std::move(code_).finish();
    const std::int64_t per_tree = 8 + (rows_.empty() ? 0 : 2 * sums_);
    const std::int64_t cycles = 60 + 8 * std::ssize(stack_offsets_) +
                                per_tree * std::ssize(forest_.roots) +
                                6 * std::llround(forest_.total_visits());
    return {std::move(code), bytes, std::move(rows_), cycles};
  }

 private:
  using Label = BranchyCode::Label;
  using Conditions =
      std::pair<std::string_view, std::string_view>;  // For the low and the high side.

  // After the sums come the vote, and then registers for other weights.
  std::int64_t spare() const { return sums_ + 1; }
  std::int64_t float_registers() const { return sums_ <= 12 ? 16 : 32; }

  void enter() {
    code_("push {{r1, r4-r8, r10, r11, lr}}");
    if (float_registers() > 16) code_("vpush {{d8-d15}}");
    if (!stack_offsets_.empty()) code_("sub sp, #{}", 4 * stack_offsets_.size());
    code_("mov.n r8, r0");
    code_("mov.n lr, r3");
    code_("mov.w r10, #0xff000000");
    if (std::ranges::any_of(plan_.operands, &TreeOperand::is_on_grid)) {
      code_.load("ldr.w r11", plan_.grid.rounding);
      code_.load("ldr.w r12", -plan_.grid.base);
    }
    code_.load(fmt::format("vldr s{}", sums_), std::bit_cast<std::uint32_t>(vote_));
    code_("movs.n r1, #0");
    for (std::int64_t sum = 0; sum < sums_; ++sum) code_("vmov s{}, r1", sum);
    for (const auto& [operand, offset] : stack_offsets_) {
      prepare(plan_.operands[operand], "r2");
      code_("str.n r2, [sp, #{}]", offset);
    }
    for (size_t i = 0; i < std::min(kOperandsInRegisters, plan_.operands.size()); ++i) {
      prepare(plan_.operands[i], fmt::format("r{}", i + 2));
    }
  }

  void prepare(const TreeOperand& operand, const std::string& target) {
    fetch(operand, target, "r0");
    if (operand.ranks.empty()) return;
    const Label done = code_.new_label();
    find_rank(operand.ranks, 0, operand.ranks.size(), target, done);
    code_.place(done);
  }

  // Turns the bits in `feature` into their rank, which is from `least` to `most`.
  void find_rank(const std::vector<float>& ranks, size_t least, size_t most,
                 const std::string& feature, Label done) {
    if (least == most) {
      code_("movs.n {}, #{}", feature, least);
      return code_.branch("", done);
    }
    const size_t middle = (least + most) / 2;
    const Label above = code_.new_label();
    code_.branch(compare_bits(feature, ranks[middle]).second, above);
    find_rank(ranks, least, middle, feature, done);
    code_.place(above);
    find_rank(ranks, middle + 1, most, feature, done);
  }

  void leave() {
    if (!stack_offsets_.empty()) code_("add sp, #{}", 4 * stack_offsets_.size());
    if (float_registers() > 16) {
      // The caller's registers come back last, since some of them hold sums until then.
      code_("ldr.n r1, [sp, #64]");
      code_("vstmia r1, {}", float_range(0, sums_));
      code_("vpop {{d8-d15}}");
      return code_("pop {{r1, r4-r8, r10, r11, pc}}");
    }
    code_("pop.n {{r1}}");
    code_("vstmia r1, {}", float_range(0, sums_));
    code_("pop {{r4-r8, r10, r11, pc}}");
  }

  static std::string float_range(std::int64_t first, std::int64_t count) {
    return count == 1 ? fmt::format("{{s{}}}", first)
                      : fmt::format("{{s{}-s{}}}", first, first + count - 1);
  }

  // NaN becomes the bits that go its way under every comparison.
  void fetch(const TreeOperand& operand, const std::string& target, std::string_view input) {
    const bool is_short = input == "r0" && operand.feature < 32;
    code_("ldr.{} {}, [{}, #{}]", is_short ? 'n' : 'w', target, input, 4 * operand.feature);
    code_("cmp.w r10, {}, lsl #1", target);
    if (operand.is_on_grid) {
      if (plan_.grid.rounding != 0) code_("add.n {}, r11", target);
      code_("add.w {0}, r12, {0}, asr #{1}", target, plan_.grid.shift);
    }
    if (operand.fraction_bits) count_steps(target, *operand.fraction_bits);
    code_("it lo");
    code_("mvnlo {}, #{}", target, operand.nan_is_low ? "0" : "0x80000000");
  }

  // Shifts the significand, less one, into place. Zero and negative numbers shift it out
  // altogether.
  void count_steps(const std::string& feature, int fraction_bits) {
    constexpr int kExponentOfUnits = 127 + 23;
    code_("asr.w r1, {}, #23", feature);
    code_("rsb.w r1, r1, #{}", kExponentOfUnits - fraction_bits);
    code_("usat r1, #5, r1");
    code_("ubfx {0}, {0}, #0, #23", feature);
    code_("orr.w {0}, {0}, #0x800000", feature);
    code_("sub.w {0}, {0}, #1", feature);
    code_("lsr.w {0}, {0}, r1", feature);
  }

  std::string register_of(size_t operand) {
    if (operand < kOperandsInRegisters) return fmt::format("r{}", operand + 2);
    if (const auto offset = stack_offsets_.find(operand); offset != stack_offsets_.end()) {
      code_("ldr.n r0, [sp, #{}]", offset->second);
    } else {
      fetch(plan_.operands[operand], "r0", "r8");
    }
    return "r0";
  }

  void write_tree(Forest::Link root) {
    end_ = code_.new_label();
    labels_.clear();
    tails_.clear();
    last_leaf_ = likeliest_vote(root);
    if (last_leaf_) labels_[*last_leaf_] = code_.new_label();
    write(root, 1);
    for (const auto& [target, label] : tails_) {
      code_.place(label);
      if (target == kAllTargets)
        add_row();
      else
        code_("vadd.f32 s{0}, s{0}, s{1}", target, spare());
      code_.branch("", end_);
    }
    if (last_leaf_) {
      code_.place(labels_[*last_leaf_]);
      write_leaf(*last_leaf_);
    }
    code_.place(end_);
  }

  bool is_vote(Forest::Link link) const {
    return Forest::is_leaf(link) && forest_.leaf(link).size() == 1 &&
           forest_.leaf(link)[0].value == vote_;
  }

  // A small tree ends in this leaf, which then needs no jump. In a large one it is out of short
  // reach.
  std::optional<Forest::Link> likeliest_vote(Forest::Link root) const {
    constexpr size_t kMostLinks = 64;
    std::map<Forest::Link, double> shares;
    std::vector<std::pair<Forest::Link, double>> reached = {{root, 1}};
    for (size_t i = 0; i < reached.size(); ++i) {
      if (i == kMostLinks) return std::nullopt;
      const auto [link, share] = reached[i];
      if (!Forest::is_leaf(link)) {
        reached.emplace_back(forest_.branches[link].low, share / 2);
        reached.emplace_back(forest_.branches[link].high, share / 2);
      } else if (is_vote(link)) {
        shares[link] += share;
      }
    }
    if (shares.empty()) return std::nullopt;
    return std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; })
        ->first;
  }

  // Whether a vote that `share` of the calls come to is worth a copy, which saves them a jump.
  // In a large tree, the votes near the root are for rare rows.
  bool deserves_copy(Forest::Link link, double share) const {
    constexpr double kLeastShare = 1.0 / 32;
    return is_vote(link) && last_leaf_ && link != last_leaf_ && share >= kLeastShare;
  }

  // Where a branch can go for `link` without more code.
  std::optional<Label> existing(Forest::Link link, double share) const {
    if (Forest::is_leaf(link) && forest_.leaf(link).empty()) return end_;
    const auto found = labels_.find(link);
    if (found == labels_.end() || deserves_copy(link, share)) return std::nullopt;
    const bool serves =
        !Forest::is_leaf(link) || link == last_leaf_ || code_.is_just_behind(found->second);
    return serves ? std::optional(found->second) : std::nullopt;
  }

  // `share` of the calls come to `link`, if both sides of every test are as likely.
  void write(Forest::Link link, double share) {
    if (const std::optional<Label> label = existing(link, share)) return code_.branch("", *label);
    code_.place(labels_[link] = code_.new_label());
    if (Forest::is_leaf(link)) return write_leaf(link);

    const Forest::Branch& branch = forest_.branches[link];
    const auto [if_low, if_high] = compare(link);
    const double half = share / 2;
    // A leaf comes first, so that the branch over it is short.
    const bool high_is_away = existing(branch.high, half) ||
                              (!existing(branch.low, half) &&
                               (Forest::is_leaf(branch.low) || !Forest::is_leaf(branch.high)));
    const Forest::Link away = high_is_away ? branch.high : branch.low;
    const Forest::Link near = high_is_away ? branch.low : branch.high;
    const std::optional<Label> known = existing(away, half);
    if (!known && deserves_copy(near, half)) {
      vote_if(high_is_away ? if_low : if_high, near);
      return write(away, half);
    }
    const Label target = known ? *known : code_.new_label();
    code_.branch(high_is_away ? if_high : if_low, target);
    write(near, half);
    if (known) return;
    code_.place(target);
    write(away, half);
  }

  // This spares the jump over the vote.
  void vote_if(std::string_view condition, Forest::Link vote) {
    code_("itt {}", condition);
    code_("vadd{0}.f32 s{1}, s{1}, s{2}", condition, forest_.leaf(vote)[0].target, sums_);
    code_.branch(condition, end_);
  }

  Conditions compare(Forest::Link link) {
    const TreeOperand& operand = plan_.operands[plan_.by_branch[link]];
    const float threshold = forest_.branches[link].threshold;
    const std::string feature = register_of(plan_.by_branch[link]);
    if (operand.fraction_bits) {
      code_("movw r1, #{}", std::lround(std::ldexp(threshold, *operand.fraction_bits)) - 1);
      code_("cmp.n {}, r1", feature);
      return {"le", "gt"};
    }
    if (!operand.is_on_grid && operand.ranks.empty()) return compare_bits(feature, threshold);
    const auto rank = std::ranges::lower_bound(operand.ranks, order_key(threshold), {}, order_key);
    code_("cmp.n {}, #{}", feature,
          operand.is_on_grid ? plan_.grid.byte_of(threshold).value_or(0)
                             : rank - operand.ranks.begin());
    return {"le", "gt"};
  }

  Conditions compare_bits(const std::string& feature, float threshold) {
    code_.load("ldr.n r1", threshold_bits(threshold));
    code_("cmp.n {}, r1", feature);
    return threshold_bits(threshold) < 0 ? Conditions("hs", "lo") : Conditions("le", "gt");
  }

  void write_leaf(Forest::Link link) {
    constexpr std::int64_t kBytesPerWeight = 12;
    const Forest::Leaf& leaf = forest_.leaf(link);
    if (leaf.size() > 1 && kBytesPerWeight * std::ssize(leaf) > 4 * sums_ + 4) {
      const std::int64_t row = row_of(link);
      code_("{} r1, #{}", row <= UINT8_MAX ? "movs.n" : "movw", row);
      return go_to_tail(kAllTargets);
    }
    for (const auto& [target, value] : leaf) {
      if (value != vote_) {
        code_.load(fmt::format("vldr s{}", spare()), std::bit_cast<std::uint32_t>(value));
        if (leaf.size() == 1) return go_to_tail(target);
      }
      code_("vadd.f32 s{0}, s{0}, s{1}", target, value == vote_ ? sums_ : spare());
    }
    code_.branch("", end_);
  }

  void go_to_tail(std::int32_t target) {
    if (!tails_.contains(target)) tails_[target] = code_.new_label();
    code_.branch("", tails_[target]);
  }

  std::int64_t row_of(Forest::Link link) {
    const auto [entry, is_new] = row_indices_.try_emplace(link, std::ssize(rows_) / sums_);
    if (is_new) {
      rows_.resize(rows_.size() + sums_);
      for (const auto& [target, value] : forest_.leaf(link))
        rows_[entry->second * sums_ + target] = value;
    }
    return entry->second;
  }

  void add_row() {
    code_("movs.n r0, #{}", 4 * sums_);
    code_("mla r1, r1, r0, lr");
    const std::int64_t most = float_registers() - spare();
    for (std::int64_t first = 0; first < sums_; first += most) {
      const std::int64_t count = std::min(most, sums_ - first);
      code_("vldmia r1!, {}", float_range(spare(), count));
      for (std::int64_t i = 0; i < count; ++i)
        code_("vadd.f32 s{0}, s{0}, s{1}", first + i, spare() + i);
    }
  }

  static constexpr std::int32_t kAllTargets = INT32_MAX;

  const Forest& forest_;
  std::int64_t sums_;
  TreeOperands plan_{forest_};
  float vote_ = most_common_weight(forest_);
  std::map<size_t, size_t> stack_offsets_;  // By operand.
  BranchyCode code_;
  std::vector<float> rows_;
  std::map<Forest::Link, std::int64_t> row_indices_;

  // Of the tree that is being written. Its leaves share a tail for each sum that they add to.
  Label end_ = 0;
  std::optional<Forest::Link> last_leaf_;
  std::map<Forest::Link, Label> labels_;
  std::map<std::int32_t, Label> tails_;
};

// For a build without an FPU: the table and its walk, local to the function.
std::string walk_in_c(const CUnit& unit, const classical::PackedForest& packed) {
  std::string arrays;
  const std::string walk =
      packed.statements(unit, [&](std::string_view stem, const Tensor& elements) {
        arrays +=
            Definition{.name = std::string(stem), .elements = elements}.text(unit.macro_prefix());
        return std::string(stem);
      });
  return arrays + "(void)rows;\n" + walk;
}

}  // namespace

Offer tree_code(const Node& node, const Core& /*core*/) {
  if (!node.is<TreeEnsemble>()) return {};
  const Forest& forest = *node.as<TreeEnsemble>().forest;
  if (forest.targets > kMostSums) return Offer::declined("needs a float register for each score");
  if (4 * forest.features > Assembly::kLongestOffset)
    return Offer::declined("needs fewer features");
  if (forest.branches.size() + forest.roots.size() > kMostCodedNodes) {
    return Offer::declined("needs a smaller forest");
  }

  const auto coded = std::make_shared<const CodedForest>(TreeCoder(forest).run());
  const auto packed = std::make_shared<const classical::PackedForest>(forest);
  const auto write = [&node, coded, packed](CUnit& unit) {
    Assembly code = coded->code;
    code.set_fallback("defined(__ARM_FP)", walk_in_c(unit, *packed));
    const std::string function =
        code.define(unit, "run_trees", "Adds up the leaves that one row of features comes to.",
                    "const float *input, float *output, void *scratch, const float *rows");
    return classical::call_for_rows(
        unit, node, function,
        coded->rows.empty() ? ", 0" : ", " + unit.array("leaf_rows", coded->rows));
  };
  return Kernel{.scratch_bytes = packed->scratch_bytes(),
                .cycles = node.input(0).shape()[0] * coded->cycles,
                .flash_bytes = coded->bytes + 4 * std::ssize(coded->rows),
                .write = write};
}

}  // namespace strop::mcu::arm::dsp
