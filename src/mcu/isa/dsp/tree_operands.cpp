#include "mcu/isa/dsp/tree_operands.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

namespace strop::mcu::arm::dsp {
namespace {

// The grid that holds the most thresholds. Those of `<=` are whole steps, and those of `<` one bit
// less.
ThresholdGrid best_grid(const Forest& forest) {
  constexpr int kFinestShift = 12;
  constexpr int kMantissaBits = 23;
  std::vector<std::int64_t> thresholds;
  for (const Forest::Branch& branch : forest.branches) {
    if (threshold_bits(branch.threshold) >= 0)
      thresholds.push_back(threshold_bits(branch.threshold));
  }
  std::ranges::sort(thresholds);

  ThresholdGrid best = {.shift = kMantissaBits};
  std::ptrdiff_t most = 0;
  for (int shift = kFinestShift; shift <= kMantissaBits; ++shift) {
    const std::int32_t step = 1 << shift;
    for (const std::int32_t rounding : {0, step - 1}) {
      std::vector<std::int64_t> codes;
      for (const std::int64_t bits : thresholds) {
        if ((bits + rounding + 1) % step == 0) codes.push_back((bits + rounding) >> shift);
      }
      for (auto first = codes.begin(); first != codes.end(); ++first) {
        const std::ptrdiff_t count =
            std::upper_bound(first, codes.end(), *first + UINT8_MAX) - first;
        if (count > most) best = {shift, rounding, static_cast<std::int32_t>(*first)};
        most = std::max(most, count);
      }
    }
  }
  return best;
}

// A test by rank saves a load and its constant. The search has a test and a result for each rank.
bool gains_by_ranks(const TreeOperand& operand) {
  constexpr double kCyclesSaved = 2;
  constexpr double kCyclesPerStep = 5;
  constexpr int kBytesSaved = 6;
  constexpr int kBytesPerRank = 14;
  const std::int64_t count = std::ssize(operand.ranks);
  return !operand.is_on_grid && count <= UINT8_MAX &&
         kBytesPerRank * count < kBytesSaved * operand.tests &&
         kCyclesPerStep * (std::log2(count) + 1) < kCyclesSaved * operand.visits;
}

std::optional<int> fraction_bits_of(const std::vector<float>& thresholds) {
  constexpr int kMostBits = 16;
  for (int bits = 0; bits <= kMostBits; ++bits) {
    const auto fits = [&](float threshold) {
      const float steps = std::ldexp(threshold, bits);
      return steps >= 1 && steps <= UINT16_MAX + 1 && steps == std::floor(steps);
    };
    if (std::ranges::all_of(thresholds, fits)) return bits;
  }
  return std::nullopt;
}

// `operand.ranks` comes with the threshold of each test. Counting steps takes seven cycles and
// saves one in each test, unless that loads the operand too, since a second load overlaps with the
// first.
void choose_encoding(TreeOperand& operand, bool is_in_register) {
  constexpr double kVisitsToPay = 7;
  std::ranges::sort(operand.ranks, {}, order_key);
  operand.ranks.erase(std::ranges::unique(operand.ranks, {}, order_key).begin(),
                      operand.ranks.end());
  if (gains_by_ranks(operand)) return;
  if (is_in_register && !operand.is_on_grid && operand.visits > kVisitsToPay) {
    operand.fraction_bits = fraction_bits_of(operand.ranks);
  }
  operand.ranks.clear();
}

}  // namespace

std::int32_t threshold_bits(float threshold) {
  return std::isnan(threshold) ? std::bit_cast<std::int32_t>(-INFINITY) + 1
                               : std::bit_cast<std::int32_t>(threshold);
}

std::optional<std::int32_t> ThresholdGrid::byte_of(float threshold) const {
  const std::int64_t bits = threshold_bits(threshold);
  const std::int64_t code = ((bits + rounding) >> shift) - base;
  const bool fits =
      bits >= 0 && (bits + rounding + 1) % (1 << shift) == 0 && code >= 0 && code <= UINT8_MAX;
  return fits ? std::optional(static_cast<std::int32_t>(code)) : std::nullopt;
}

TreeOperands::TreeOperands(const Forest& forest) : grid(best_grid(forest)) {
  // A feature goes onto the grid only if most of its thresholds do, since a second form costs time.
  std::map<std::int32_t, int> lead_of_grid;
  for (const Forest::Branch& branch : forest.branches) {
    lead_of_grid[branch.feature] += grid.byte_of(branch.threshold) ? 1 : -1;
  }
  using Form = std::tuple<std::int32_t, bool, bool>;
  const auto form_of = [&](const Forest::Branch& branch) {
    return Form(branch.feature, branch.nan_is_low,
                lead_of_grid[branch.feature] > 1 && grid.byte_of(branch.threshold).has_value());
  };

  std::map<Form, TreeOperand> by_form;
  const std::vector<double> visits = forest.visits();
  for (size_t i = 0; i < visits.size(); ++i) {
    const Form form = form_of(forest.branches[i]);
    TreeOperand& operand = by_form[form];
    std::tie(operand.feature, operand.nan_is_low, operand.is_on_grid) = form;
    ++operand.tests;
    operand.ranks.push_back(forest.branches[i].threshold);
    operand.visits += visits[i];
  }
  for (const auto& [form, operand] : by_form) operands.push_back(operand);
  std::ranges::stable_sort(operands, std::greater(), &TreeOperand::visits);

  std::map<Form, size_t> places;
  for (size_t i = 0; i < operands.size(); ++i) {
    choose_encoding(operands[i], i < kOperandsInRegisters);
    places[{operands[i].feature, operands[i].nan_is_low, operands[i].is_on_grid}] = i;
  }
  for (const Forest::Branch& branch : forest.branches) by_branch.push_back(places[form_of(branch)]);
}

}  // namespace strop::mcu::arm::dsp
