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
    {"torch.sym_not",      Gives::Truth,   [](double a, double) -> double { return a == 0; }},
});
// clang-format on

constexpr std::string_view kSize = "aten.sym_size.int";
constexpr std::string_view kElementCount = "aten.sym_numel.default";

}  // namespace

bool is_symbolic(std::string_view target) {
  return target == kSize || target == kElementCount ||
         std::ranges::count(kSizeArithmetic, target, &Arithmetic::target) > 0;
}

Number evaluate_symbolic(std::string_view target, Call& call) {
  if (target == kSize) return call.self().size(call.integer("dim"));
  if (target == kElementCount) return call.self().elements();

  const Arithmetic& arithmetic = *std::ranges::find(kSizeArithmetic, target, &Arithmetic::target);
  const Number a = call.number(call.self_name());
  const Number b = call.has("b") ? call.number("b") : a;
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
