// The int8 softmax, from a table of exponentials.

#include <fmt/core.h>

#include <algorithm>

#include "arithmetic/softmax_rule.h"
#include "ir/ops/normalization.h"
#include "mcu/kernels/arithmetic.h"
#include "mcu/portable/int8/makers.h"

namespace strop::mcu::int8 {
namespace {

// Up to the first zero, which stands for all greater distances.
std::vector<std::int32_t> exponential_table(const arithmetic::SoftmaxRule& rule) {
  std::vector<std::int32_t> table(rule.exponentials.begin(), rule.exponentials.end());
  while (table.size() > 1 && table.back() == 0 && table[table.size() - 2] == 0) table.pop_back();
  return table;
}

std::string write_softmax(CUnit& unit, const Node& node, const arithmetic::SoftmaxRule& rule) {
  // Each term is at most 2^19.
  constexpr std::int64_t kMostTermsIn32Bits = (1 << 13) - 1;
  const Shape& shape = node.input(0).shape();
  const int axis = node.as<Softmax>().axis;
  const std::int64_t step = strides_of(shape)[axis];
  const std::vector<std::int32_t> table = exponential_table(rule);
  const Index inner = step > 1 ? Index(fmt::format("line % {}", step)) : Index(0);
  return unit.fill(
      R"(
      $for (int line = 0; line < $lines; ++line) {
        const int start = $start, end = start + $span;
        int32_t largest = -128;
        $for (int at = start; at < end; at += $step) largest = input[at] > largest ? input[at] : largest;
        $sum_type sum = 0;
        $for (int at = start; at < end; at += $step) {
          sum += (uint32_t)$shift($table[$clamp(largest - input[at], 0, $farthest)], $sum_bits);
        }

        int bits = $least_bits;
        while (sum >> (bits - 1) > 1) ++bits;
        const int32_t scale = $reciprocal((int32_t)(bits <= 31 ? sum << (31 - bits) : sum >> (bits - 31)));
        const int shift = $last_shift;
        $for (int at = start; at < end; at += $step) {
          const int32_t share = $multiply($table[$clamp(largest - input[at], 0, $farthest)], scale);
          const int32_t steps = shift > 31 ? 0 : $shift(share, shift);
          output[at] = ($type)$result;
        }
      })",
      {{"lines", element_count(shape) / shape[axis]},
       {"step", step},
       {"start", Index("line") / step * (step * shape[axis]) + inner},
       {"span", step * shape[axis]},
       {"sum_type", shape[axis] > kMostTermsIn32Bits ? "uint64_t" : "uint32_t"},
       {"sum_bits", arithmetic::kSoftmaxSumBits},
       {"least_bits", 32 - arithmetic::kSoftmaxSumBits},
       {"last_shift", Index("bits") + (arithmetic::kSoftmaxSumBits - 1 - rule.bits)},
       {"table", unit.array("exponentials", table)},
       {"farthest", table.size() - 1},
       {"clamp", define_clamp(unit)},
       {"shift", define_rounding_shift(unit)},
       {"multiply", define_high_multiply(unit)},
       {"reciprocal", define_reciprocal(unit)},
       {"type", c_type(node.output().dtype())},
       {"result", staged(unit, rule.rescale ? requantized(unit, "steps", *rule.rescale) : "steps",
                         rule.stage)}});
}

}  // namespace

Offer softmax(const Node& node, const Core& core) {
  const auto* softmax = node.get_if<Softmax>();
  if (softmax == nullptr || softmax->log || node.input(0).dtype() != DType::Int8) return {};
  const arithmetic::SoftmaxRule rule = arithmetic::softmax_rule(node);
  const std::int64_t elements = node.output().type().elements();
  const std::int64_t lines = elements / node.output().shape()[softmax->axis];
  Kernel kernel = {.cycles = (5 * elements / 2 + 4 * lines) * core.costs.requantization,
                   .flash_bytes = 500 + 4 * std::ssize(exponential_table(rule))};
  if (node.output().dtype() == DType::Int8) kernel.lead_bytes = 0;
  kernel.write = [&node, rule](CUnit& unit) { return write_softmax(unit, node, rule); };
  return kernel;
}

}  // namespace strop::mcu::int8
