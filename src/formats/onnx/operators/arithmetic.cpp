#include <algorithm>
#include <cmath>
#include <limits>
#include "formats/lowering/formulas.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

template <Binary::Kind Kind>
Term binary(Call& call) {
  return call.input(0).apply(Kind, call.input(1));
}

template <Binary::Kind Kind>
Term variadic(Call& call) {
  const Terms terms = call.inputs();
  Term result = terms.front();
  for (const Term next : std::span(terms).subspan(1)) result = result.apply(Kind, next);
  return result;
}

Term mean(Call& call) {
  return variadic<Binary::Kind::Add>(call) / static_cast<double>(call.inputs().size());
}

Term modulo(Call& call) {
  return call.flag("fmod") ? binary<Binary::Kind::Mod>(call) : binary<Binary::Kind::FloorMod>(call);
}

bool holds_whole_numbers(Call& call, Term term) {
  const Tensor* known = call.evaluator().find(term.value());
  return known != nullptr && std::ranges::all_of(known->to_floats(), [](float number) {
           return number == std::floor(number);
         });
}

// The exponent may have another type. The result has the base's.
Term power(Call& call) {
  const Term base = call.input(0);
  const Term exponent = call.input(1);
  if (!base.is_real() && exponent.is_real() && !holds_whole_numbers(call, exponent)) {
    refuse(
        "float32 would round this power of an integer. Cast the base to float, or the exponent to "
        "an integer");
  }
  return base.apply(Binary::Kind::Pow, exponent.cast(base.dtype()));
}

Term is_infinite(Call& call) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  const Term x = call.input();
  const Term above = x > (call.flag("detect_positive", true) ? kLargestFloat : kNever);
  const Term below = x < -(call.flag("detect_negative", true) ? kLargestFloat : kNever);
  return above.apply(Binary::Kind::Or, below);
}

Term choose(Call& call) { return where(call.input(0), call.input(1), call.input(2)); }

Term cast_to(Call& call, DType dtype) {
  call.ignore({"saturate", "round_mode"});  // These are for 8-bit floats.
  return call.input().cast(dtype);
}

Term cast(Call& call) { return cast_to(call, element_type(call.integer("to")).at_run_time()); }

Term cast_like(Call& call) {
  const StoredType& floats = call.emitter().arithmetic();
  if (floats.dtype) floats.at_run_time();  // Refuses bfloat16.
  return cast_to(call, call.input(1).dtype());
}

constexpr auto kArithmeticOperators = std::to_array<OnnxOperator>({
    {"Abs", unary<Unary::Kind::Abs>},
    {"Acos", formula<arccosine>},
    {"Acosh", formula<inverse_hyperbolic_cosine>},
    {"Add", binary<Binary::Kind::Add>},
    {"And", binary<Binary::Kind::And>},
    {"Asin", formula<arcsine>},
    {"Asinh", formula<inverse_hyperbolic_sine>},
    {"Atan", formula<arctangent>},
    {"Atanh", formula<inverse_hyperbolic_tangent>},
    {"Cast", cast},
    {"CastLike", cast_like},
    {"Ceil", unary<Unary::Kind::Ceil>},
    {"Cos", unary<Unary::Kind::Cos>},
    {"Cosh", formula<hyperbolic_cosine>},
    {"Div", binary<Binary::Kind::Div>},
    {"Equal", binary<Binary::Kind::Equal>},
    {"Erf", unary<Unary::Kind::Erf>},
    {"Exp", unary<Unary::Kind::Exp>},
    {"Expm1", formula<exp_minus_one>},
    {"Floor", unary<Unary::Kind::Floor>},
    {"Greater", binary<Binary::Kind::Greater>},
    {"GreaterOrEqual", binary<Binary::Kind::GreaterOrEqual>},
    {"IsInf", is_infinite},
    {"IsNaN", formula<is_nan>},
    {"Less", binary<Binary::Kind::Less>},
    {"LessOrEqual", binary<Binary::Kind::LessOrEqual>},
    {"Log", unary<Unary::Kind::Log>},
    {"Log1p", formula<log_one_plus>},
    {"Max", variadic<Binary::Kind::Max>},
    {"Mean", mean},
    {"Min", variadic<Binary::Kind::Min>},
    {"Mod", modulo},
    {"Mul", binary<Binary::Kind::Mul>},
    {"Neg", unary<Unary::Kind::Neg>},
    {"Not", unary<Unary::Kind::Not>},
    {"Or", binary<Binary::Kind::Or>},
    {"Pow", power},
    {"Reciprocal", unary<Unary::Kind::Reciprocal>},
    {"Round", unary<Unary::Kind::Round>},
    {"Sign", unary<Unary::Kind::Sign>},
    {"Sin", unary<Unary::Kind::Sin>},
    {"Sinh", formula<hyperbolic_sine>},
    {"Sqrt", unary<Unary::Kind::Sqrt>},
    {"Sub", binary<Binary::Kind::Sub>},
    {"Sum", variadic<Binary::Kind::Add>},
    {"Tan", formula<tangent>},
    {"Where", choose},
    {"Xor", binary<Binary::Kind::Xor>},
});

}  // namespace

OnnxFamily arithmetic_operators() { return kArithmeticOperators; }

}  // namespace strop::formats::onnx
