// int8 `Add` and `Sub` in C: as one linear sum where that is exact, and else by the full rule.

#include <fmt/core.h>

#include "arithmetic/requantization.h"
#include "ir/ops/binary.h"
#include "mcu/kernels/add_rule.h"
#include "mcu/kernels/arithmetic.h"
#include "mcu/portable/int8/makers.h"

namespace strop::mcu::int8 {
namespace {

constexpr std::int64_t kTableBytes = 256 * sizeof(std::int32_t);

// `element` computes `*output` from the bytes `a` and `b`.
Kernel element_sum(const Node& node, std::string variant, std::int64_t element_cycles,
                   std::int64_t flash_bytes, std::function<std::string(CUnit&)> element) {
  Kernel kernel = sum_kernel(node, element_cycles, flash_bytes);
  kernel.variant = std::move(variant);
  kernel.write = [row_bytes = kernel.row_map->output.bytes,
                  element = std::move(element)](CUnit& unit) {
    return unit.fill(R"(
        $for (const int8_t *const end = output + $count; output != end; ++output) {
          const int32_t a = *lhs++, b = *rhs++;
          $element
        })",
                     {{"count", Index("rows") * row_bytes}, {"element", element(unit)}});
  };
  return kernel;
}

std::string from_fine_inputs(CUnit& unit, const Node& node, const std::string& a,
                             const std::string& b) {
  const auto& binary = node.as<Binary>();
  return fill(
      R"(
      const int32_t fine_a = $a;
      const int32_t fine_b = $b;
      const int32_t steps = $steps;
      *output = (int8_t)$staged;)",
      {{"a", a},
       {"b", b},
       {"steps",
        requantized(unit, binary.kind == Binary::Kind::Add ? "fine_a + fine_b" : "fine_a - fine_b",
                    arithmetic::add_parameters(node).result)},
       {"staged",
        staged(unit, "steps", arithmetic::output_stage(node.output().type(), binary.activation))}});
}

std::string fine_input(CUnit& unit, const Node& node, size_t index, bool by_table) {
  const arithmetic::AddParameters rule = arithmetic::add_parameters(node);
  const arithmetic::Multiplier multiplier = index == 0 ? rule.lhs : rule.rhs;
  const std::int32_t zero_point = node.input(index).quantization().zero_point();
  const Index stored(index == 0 ? "a" : "b");
  if (!by_table) {
    return requantized(unit, ((stored - zero_point) * (1 << rule.left_shift)).text(), multiplier);
  }
  std::vector<std::int32_t> table;
  for (int byte = INT8_MIN; byte <= INT8_MAX; ++byte) {
    table.push_back(arithmetic::requantize((byte - zero_point) << rule.left_shift, multiplier));
  }
  return (stored - INT8_MIN).in(unit.array("rescaled", table));
}

}  // namespace

Offer add(const Node& node, const Core& core) {
  if (!is_int8_sum(node)) return {};
  if (const std::optional<LinearSum> sum = fit_linear_sum(node)) {
    return element_sum(node, "linear", core.costs.linear_sum, 100, [sum](CUnit& unit) {
      return fill(R"(
          /* Checked against the three roundings of the rule, for every pair of bytes. */
          *output = (int8_t)$sum;)",
                  {{"sum", expression_of(unit, *sum)}});
    });
  }
  Offer offer;
  for (const bool by_table : {false, true}) {
    const std::int64_t cycles = 14 + (by_table ? 2 : 5) * core.costs.requantization / 3;
    offer.kernels.push_back(
        element_sum(node, by_table ? "tables" : "", cycles, by_table ? 160 + 2 * kTableBytes : 300,
                    [&node, by_table](CUnit& unit) {
                      const std::string a = fine_input(unit, node, 0, by_table);
                      return from_fine_inputs(unit, node, a, fine_input(unit, node, 1, by_table));
                    }));
  }
  return offer;
}

}  // namespace strop::mcu::int8
