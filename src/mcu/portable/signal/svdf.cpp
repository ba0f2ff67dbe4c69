// The quantized SVDF layer. Its next memory may lie where the last one does.

#include <cmath>

#include "arithmetic/svdf_rule.h"
#include "mcu/kernels/arithmetic.h"
#include "mcu/portable/general/dot.h"
#include "mcu/portable/general/scalar.h"
#include "mcu/portable/signal/makers.h"

namespace strop::mcu::signal {
namespace {

// The input is centered and widened once, which suits the cores' loops.
Dot feature_dot(const arithmetic::SvdfRule& rule) {
  return {DType::Int16, DType::Int8, SumType::Word, rule.sizes.features};
}

Dot time_dot(const arithmetic::SvdfRule& rule, DType memory) {
  return {memory, memory, SumType::Word, rule.sizes.steps, 1, rule.memory_zero_point};
}

std::string write_svdf(CUnit& unit, const Node& node, const arithmetic::SvdfRule& rule) {
  const Value& memory = node.input(Svdf::kMemory);
  const std::int64_t kept_bytes = memory.type().bytes() - size_of(memory.dtype());
  std::string shift;
  if (rule.sizes.steps > 1) {
    shift =
        fill("$copy(next, memory + 1, $bytes);",
             {{"copy", unit.core().primitives.forward_copy.define(unit)}, {"bytes", kept_bytes}});
  }
  const std::string feature = clamped_word(unit, requantized(unit, "feature", rule.to_memory),
                                           arithmetic::wrap32(rule.memory_range.min),
                                           arithmetic::wrap32(rule.memory_range.max));
  return unit.fill(
      R"(
      int16_t *const x = (int16_t *)scratch;
      $shift
      $for (int left = $batch; left > 0; --left, input += $features) {
        const int8_t *across = feature_weights;
        const $type *along = time_weights;
        $for (int i = 0; i < $features; ++i) x[i] = (int16_t)$centered;
        $for (int unit = 0; unit < $units; ++unit) {
          uint32_t sum = (uint32_t)bias[unit];
          $for (int filter = 0; filter < $rank; ++filter) {
            const int32_t feature = (int32_t)$feature_dot(x, across);
            next[$steps - 1] = ($type)$newest;
            sum += $time_dot(next, along);
            across += $features, along += $steps, next += $steps;
          }
          *output++ = (int8_t)$result;
        }
      })",
      {{"shift", shift},
       {"batch", rule.sizes.batch},
       {"features", rule.sizes.features},
       {"units", rule.sizes.units},
       {"steps", rule.sizes.steps},
       {"rank", node.as<Svdf>().rank},
       {"type", c_type(memory.dtype())},
       {"centered", general::centered("input[i]", rule.input_zero_point)},
       {"feature_dot", general::define_dot(unit, unit.core(), feature_dot(rule))},
       {"time_dot", general::define_dot(unit, unit.core(), time_dot(rule, memory.dtype()))},
       {"newest", general::centered(feature, -rule.memory_zero_point)},
       {"result", staged(unit, requantized(unit, "(int32_t)sum", rule.to_output), rule.stage)}});
}

}  // namespace

Offer svdf(const Node& node, const Core& core) {
  if (!node.is<Svdf>()) return {};
  constexpr std::int64_t kSvdfBytes = 500;
  const arithmetic::SvdfRule rule = arithmetic::svdf_rule(node);
  const TensorType& memory = node.input(Svdf::kMemory).type();
  std::int64_t filter_cycles = 2 * core.costs.known_requantization + 4 * core.costs.loop_turn;
  for (const Dot& dot : {feature_dot(rule), time_dot(rule, memory.dtype)}) {
    filter_cycles +=
        std::llround(static_cast<double>(dot.length) * general::cycles_per_product(dot, core));
  }
  return Kernel{
      .inputs = first_inputs({"input", "memory", "feature_weights", "time_weights", "bias"}),
      .outputs = {"output", "next"},
      .scratch_bytes = 2 * rule.sizes.features,
      .cycles = core.primitives.forward_copy.cycles(memory.bytes()) +
                rule.sizes.batch * (rule.sizes.features * core.costs.turn_with(2) +
                                    rule.sizes.filters * filter_cycles),
      .flash_bytes = kSvdfBytes,
      .write = [&node, rule](CUnit& unit) { return write_svdf(unit, node, rule); }};
}

}  // namespace strop::mcu::signal
