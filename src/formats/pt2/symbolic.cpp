#include "formats/pt2/symbolic.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace strop::formats::pt2 {
namespace {

// Sizes are small enough for doubles to hold them exactly.
constexpr double kLargestExactInteger = 0x1p53;

enum class Gives { Integer, Real, Truth, LikeOperands };

struct Arithmetic {
  std::string_view target;
  Gives gives;
  double (*compute)(double a, double b);
};

// clang-format off
constexpr auto kSizeArithmetic = std::to_array<Arithmetic>({
    {"_operator.add",      Gives::LikeOperands, [](double a, double b) { return a + b; }},
    {"_operator.sub",      Gives::LikeOperands, [](double a, double b) { return a - b; }},
    {"_operator.mul",      Gives::LikeOperands, [](double a, double b) { return a * b; }},
    {"_operator.floordiv", Gives::LikeOperands, [](double a, double b) { return std::floor(a / b); }},
    {"_operator.mod",      Gives::LikeOperands, [](double a, double b) { return a - b * std::floor(a / b); }},
    {"_operator.pow",      Gives::LikeOperands, [](double a, double b) { return std::pow(a, b); }},
    {"_operator.neg",      Gives::LikeOperands, [](double a, double) { return -a; }},
    {"torch.sym_max",      Gives::LikeOperands, [](double a, double b) { return std::max(a, b); }},
    {"torch.sym_min",      Gives::LikeOperands, [](double a, double b) { return std::min(a, b); }},
    {"_operator.truediv",  Gives::Real,    [](double a, double b) { return a / b; }},
    {"torch.sym_float",    Gives::Real,    [](double a, double) { return a; }},
    {"torch._sym_sqrt",    Gives::Real,    [](double a, double) { return std::sqrt(a); }},
    {"torch.sym_int",      Gives::Integer, [](double a, double) { return std::trunc(a); }},
    {"math.trunc",         Gives::Integer, [](double a, double) { return std::trunc(a); }},
    {"math.floor",         Gives::Integer, [](double a, double) { return std::floor(a); }},
    {"math.ceil",          Gives::Integer, [](double a, double) { return std::ceil(a); }},
    {"_operator.eq",       Gives::Truth,   [](double a, double b) -> double { return a == b; }},
    {"_operator.ne",       Gives::Truth,   [](double a, double b) -> double { return a != b; }},
    {"_operator.lt",       Gives::Truth,   [](double a, double b) -> double { return a < b; }},
    {"_operator.le",       Gives::Truth,   [](double a, double b) -> double { return a <= b; }},
    {"_operator.gt",       Gives::Truth,   [](double a, double b) -> double { return a > b; }},
    {"_operator.ge",       Gives::Truth,   [](double a, double b) -> double { return a >= b; }},
    {"_operator.and_",     Gives::Truth,   [](double a, double b) -> double { return a != 0 && b != 0; }},
    {"_operator.or_",      Gives::Truth,   [](double a, double b) -> double { return a != 0 || b != 0; }},
    {"torch.sym_not",      Gives::Truth,   [](double a, double) -> double { return a == 0; }},
});
// clang-format on

struct RunTimeArithmetic {
  std::string_view target;
  Binary::Kind kind;
};

constexpr auto kRunTimeArithmetic = std::to_array<RunTimeArithmetic>({
    {"_operator.add", Binary::Kind::Add},
    {"_operator.sub", Binary::Kind::Sub},
    {"_operator.mul", Binary::Kind::Mul},
    {"_operator.mod", Binary::Kind::FloorMod},
    {"torch.sym_max", Binary::Kind::Max},
    {"torch.sym_min", Binary::Kind::Min},
    {"_operator.eq", Binary::Kind::Equal},
    {"_operator.ne", Binary::Kind::NotEqual},
    {"_operator.lt", Binary::Kind::Less},
    {"_operator.le", Binary::Kind::LessOrEqual},
    {"_operator.gt", Binary::Kind::Greater},
    {"_operator.ge", Binary::Kind::GreaterOrEqual},
    {"_operator.and_", Binary::Kind::And},
    {"_operator.or_", Binary::Kind::Or},
});

// For whole numbers and truths that come from a tensor's `item()`.
Term compute_at_run_time(std::string_view target, Call& call) {
  const auto operand = [&](std::string_view name) {
    if (!call.is_run_time_number(name) && std::holds_alternative<double>(call.number(name))) {
      refuse("arithmetic on floats and item() is not supported. Keep the number in a tensor");
    }
    const bool is_logic = target == "_operator.and_" || target == "_operator.or_";
    if (is_logic && call.is_run_time_number(name) && call.tensor(name).dtype() != DType::Bool) {
      refuse("it is not supported on the bits of item()");
    }
    return call.operand(name, is_logic ? DType::Bool : DType::Int64);
  };
  const Term a = operand(call.self_name());
  if (target == "_operator.neg") return a * -1;
  if (target == "torch.sym_not") return a.apply(Binary::Kind::Equal, 0);
  if (target == "_operator.floordiv") {
    const Term b = operand("b");
    return (a - a.apply(Binary::Kind::FloorMod, b)) / b;
  }
  const auto* row = std::ranges::find(kRunTimeArithmetic, target, &RunTimeArithmetic::target);
  if (row == kRunTimeArithmetic.end()) {
    refuse("it is not supported on item(). Keep the number in a tensor");
  }
  return a.apply(row->kind, operand("b"));
}

std::variant<Number, Term> item_of(Call& call) {
  const Term x = call.self().reshape({});
  if (x.is_real()) refuse("it is not supported for floats. Keep the number in a tensor");
  if (const Tensor* known = call.evaluator().find(x.value())) return known->to_integers().front();
  return x.dtype() == DType::Bool ? x : x.cast(DType::Int64);
}

Term choose_number(Call& call) {
  const Term condition = call.operand(call.self_name(), DType::Bool);
  const Term chosen = call.operand("t", DType::Int64);
  return where(condition, chosen, call.operand("f", DType::Int64));
}

constexpr std::string_view kItem = "aten.item.default";
constexpr std::string_view kDecomposedItem = "aten._local_scalar_dense.default";
constexpr std::string_view kChoice = "torch.sym_ite";
constexpr std::string_view kSize = "aten.sym_size.int";
constexpr std::string_view kElementCount = "aten.sym_numel.default";

}  // namespace

bool is_symbolic(std::string_view target) {
  return target == kSize || target == kElementCount || target == kItem ||
         target == kDecomposedItem || target == kChoice ||
         std::ranges::count(kSizeArithmetic, target, &Arithmetic::target) > 0;
}

std::variant<Number, Term> evaluate_symbolic(std::string_view target, Call& call) {
  if (target == kSize) return call.self().size(call.integer("dim"));
  if (target == kElementCount) return call.self().elements();
  if (target == kItem || target == kDecomposedItem) return item_of(call);
  if (target == kChoice) return choose_number(call);
  if (call.is_run_time_number(call.self_name()) || call.is_run_time_number("b")) {
    return compute_at_run_time(target, call);
  }

  const Arithmetic& arithmetic = *std::ranges::find(kSizeArithmetic, target, &Arithmetic::target);
  const Number a = call.number(call.self_name());
  const Number b = call.has("b") ? call.number("b") : a;
  const bool is_logic = target == "_operator.and_" || target == "_operator.or_";
  if (is_logic && !(std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b))) {
    refuse("it is not supported on the bits of sizes");
  }
  const double result = arithmetic.compute(to_real(a), to_real(b));

  const bool has_real = std::holds_alternative<double>(a) || std::holds_alternative<double>(b);
  if (arithmetic.gives == Gives::Truth) return result != 0;
  if (arithmetic.gives == Gives::Real || (arithmetic.gives == Gives::LikeOperands && has_real)) {
    return result;
  }
  require(std::abs(result) <= kLargestExactInteger, "it gives {}, which is not a size", result);
  return static_cast<std::int64_t>(result);
}

}  // namespace strop::formats::pt2
