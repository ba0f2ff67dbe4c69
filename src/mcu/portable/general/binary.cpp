// Elementwise operators of two inputs, in every type, and `Select`.

#include "ir/ops/binary.h"

#include "arithmetic/fixed_point.h"
#include "arithmetic/requantization.h"
#include "mcu/kernels/add_rule.h"
#include "mcu/kernels/arithmetic.h"
#include "mcu/portable/float/formulas.h"
#include "mcu/portable/general/elementwise.h"
#include "mcu/portable/general/makers.h"
#include "mcu/portable/general/scalar.h"

namespace strop::mcu::general {
namespace {

std::string define_integer_power(CUnit& unit) {
  return unit.define("integer_power", R"(
      static int64_t $name(int64_t base, int64_t exponent) {
        if (exponent < 0 && base != 1 && base != -1) return 0;
        uint64_t power = 1, square = (uint64_t)base;
        $for (; exponent != 0; exponent /= 2, square *= square) {
          if (exponent % 2 != 0) power *= square;
        }
        return (int64_t)power;
      })");
}

// An `int64_t` that wraps. Dividing by zero gives zero.
std::string integer_expression(CUnit& unit, Binary::Kind kind) {
  std::string product = "(int64_t)((uint64_t)a * (uint64_t)b)";
  const std::string division_traps = "(uint64_t)b + 1 <= 1";
  std::string remainder = division_traps + " ? 0 : (int64_t)a % b";
  using enum Binary::Kind;
  switch (kind) {
    case Add: return "(int64_t)((uint64_t)a + (uint64_t)b)";
    case Sub: return "(int64_t)((uint64_t)a - (uint64_t)b)";
    case Mul: return product;
    case Div: return fmt::format("{} ? {} : (int64_t)a / b", division_traps, product);
    case Min: return "b < a ? b : a";
    case Max: return "b > a ? b : a";
    case Pow: return define_integer_power(unit) + "(a, b)";
    case Mod: return remainder;
    case FloorMod: return floor_mod(unit, DType::Int64, remainder, "b");
    case SquaredDifference:
      return "(int64_t)(((uint64_t)a - (uint64_t)b) * ((uint64_t)a - (uint64_t)b))";
    case PRelu: return fmt::format("(uint64_t)a >> 63 ? {} : a", product);
    default: return expression(predicate_of(kind), {{"a", "a"}, {"b", "b"}});
  }
}

std::string integer_binary(CUnit& unit, const Node& node) {
  const auto& op = node.as<Binary>();
  const TensorType& output = node.output().type();
  std::string result = integer_expression(unit, op.kind);
  const bool wraps = op.activation.is_none() && output.dtype != DType::Bool;
  if (wraps || op.gives_bool()) return result;
  return clamped(unit, result, arithmetic::activation_range(output, op.activation));
}

// `a` and `b` are the inputs less their zero points, here and below.
std::string additive_steps(CUnit& unit, const Node& node, const std::string& a,
                           const std::string& b) {
  const arithmetic::AddParameters parameters = arithmetic::add_parameters(node);
  const auto refined = [&](const std::string& steps, arithmetic::Multiplier multiplier) {
    // Halving what was just shifted left loses nothing.
    if (multiplier == arithmetic::Multiplier{1 << 30, 0} && parameters.left_shift > 0)
      return fmt::format("{} * {}", steps, 1 << (parameters.left_shift - 1));
    return requantized(unit, fmt::format("{} * {}", steps, 1 << parameters.left_shift), multiplier);
  };
  const Binary::Kind kind = node.as<Binary>().kind;
  std::string combined = refined(a, parameters.lhs);
  combined += kind == Binary::Kind::Add ? " + " : " - ";
  combined += refined(b, parameters.rhs);
  if (kind == Binary::Kind::SquaredDifference) {
    const std::string square = unit.define(
        "square",
        "$inline int32_t $name(int32_t x) { return (int32_t)((uint32_t)x * (uint32_t)x); }");
    combined = fmt::format("{}({})", square, combined);
  }
  return requantized(unit, combined, parameters.result);
}

std::string product_steps(CUnit& unit, const Node& node, const std::string& a,
                          const std::string& b) {
  return requantized(unit, fmt::format("(int32_t)((uint32_t){} * (uint32_t){})", a, b),
                     arithmetic::product_multiplier(node));
}

std::string quantized_binary(CUnit& unit, const Node& node) {
  const auto& op = node.as<Binary>();
  const Quantization& lhs = node.input(0).quantization();
  const Quantization& rhs = node.input(1).quantization();
  const std::string a = centered("a", lhs.zero_point());
  const std::string b = centered("b", rhs.zero_point());
  const auto through_floats = [&] {
    return floats::formula(unit, op.kind,
                           fmt::format("((float){} * {})", a, float_literal(lhs.scale())),
                           fmt::format("((float){} * {})", b, float_literal(rhs.scale())));
  };
  if (op.gives_bool()) return through_floats();

  const Quantization& output = node.output().quantization();
  const arithmetic::OutputStage stage =
      arithmetic::output_stage(node.output().type(), op.activation);
  using enum Binary::Kind;
  if (arithmetic::adds_stored_steps(node))
    return staged(unit, fmt::format("({} {} {})", a, op.kind == Add ? '+' : '-', b), stage);
  if (adds_int8(node)) {
    if (const std::optional<LinearSum> sum = fit_linear_sum(node)) return expression_of(unit, *sum);
  }
  switch (op.kind) {
    case Add:
    case Sub:
    case SquaredDifference: return staged(unit, additive_steps(unit, node, a, b), stage);
    case Mul: return staged(unit, product_steps(unit, node, a, b), stage);
    case PRelu: {
      const std::string from_zero = requantized(unit, a, arithmetic::rescale_multiplier(node));
      if (lhs.zero_point() == range_of(node.input(0).dtype()).min)
        return staged(unit, "((void)b, " + from_zero + ")", stage);
      const std::string below_zero = product_steps(unit, node, a, b);
      return staged(unit, fmt::format("({} < 0 ? {} : {})", a, below_zero, from_zero), stage);
    }
    default: break;
  }
  if ((op.kind == Min || op.kind == Max) && lhs == output && rhs == output) {
    const std::string stored = extreme(unit, op.kind == Max, node.output().dtype(), "a", "b");
    return staged(unit, stored, {.min = stage.min, .max = stage.max});
  }
  return quantized(unit, through_floats(), output, {stage.min, stage.max});
}

std::string binary_expression(CUnit& unit, const Node& node) {
  const auto& op = node.as<Binary>();
  const TensorType& input = node.input(0).type();
  if (input.is_quantized()) return quantized_binary(unit, node);
  if (!input.is_float32()) return integer_binary(unit, node);
  const std::string result = floats::formula(unit, op.kind, "a", "b");
  return op.gives_bool() ? result : activated(unit, result, op.activation);
}

std::int64_t binary_cycles(const Node& node, const Costs& costs) {
  const Binary::Kind kind = node.as<Binary>().kind;
  const TensorType& input = node.input(0).type();
  if (node.output().type().is_quantized() && arithmetic::adds_stored_steps(node)) return 3;
  if (input.is_quantized()) {
    constexpr std::int64_t kStageCycles = 4;
    if (kind == Binary::Kind::Mul || adds_int8(node))
      return kStageCycles + costs.known_requantization;
    const bool is_short =
        kind == Binary::Kind::Add || kind == Binary::Kind::Sub || kind == Binary::Kind::PRelu;
    return is_short ? kStageCycles + 2 * costs.known_requantization + 2 : costs.requantization;
  }
  return floats::cost_of(kind, input.is_float32() ? costs : Costs{.float_operation = 1}).cycles;
}

}  // namespace

Formula binary_formula(const Node& node, const Core& core) {
  return {[&node](CUnit& unit) { return binary_expression(unit, node); },
          binary_cycles(node, core.costs)};
}

Offer binary(const Node& node, const Core& core) {
  if (!node.is<Binary>() || floats::has_own_formula(node) || has_short_rule(node)) return {};
  const Binary::Kind kind = node.as<Binary>().kind;
  const TensorType& input = node.input(0).type();
  if (input.is_quantized() && (kind == Binary::Kind::Pow || kind == Binary::Kind::Atan2)) {
    return Offer::declined("needs float inputs, since C libraries round it differently");
  }
  return map_elements(node, binary_formula(node, core), core, {"lhs", "rhs"});
}

Offer select(const Node& node, const Core& core) {
  if (!node.is<Select>()) return {};
  return map_elements(node, {[](CUnit&) { return "a ? b : c"; }}, core,
                      {"condition", "if_true", "if_false"});
}

}  // namespace strop::mcu::general
