#include <numbers>
#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

template <Binary::Kind Kind>
Term binary(Call& call) {
  const Term x = call.promoted_self();
  return x.apply(Kind, call.operand("other", x.dtype()));
}

template <Binary::Kind Kind>
Term add_scaled(Call& call) {
  const Term x = call.promoted_self();
  return x.apply(Kind, call.operand("other", x.dtype()) * call.real("alpha", 1));
}

Term multiply(Call& call) {
  const std::string_view self = call.self_name();
  if (!call.is_complex(self) && !call.is_complex("other")) return binary<Binary::Kind::Mul>(call);
  const auto parts = [&](std::string_view name) {
    if (!call.is_complex(name)) return call.operand(name, DType::Float32).unsqueeze(-1);
    return name == self ? call.complex_self() : call.complex_tensor(name);
  };
  const Term x = parts(self);
  const Term y = parts("other");
  if (x.size(-1) == 1 || y.size(-1) == 1) return x * y;
  const Term signs = call.emitter().constant(Tensor::of<float>({2}, {-1, 1}));
  const Term by_real = x * y.slice(-1, 0, 1);
  const Term turned = reverse(x, -1) * signs;
  return by_real + turned * y.slice(-1, 1, 1);
}

Term subtract_from(Call& call) {
  const Term x = call.promoted_self() * call.real("alpha", 1);
  return call.operand("other", x.dtype()) - x;
}

Term floor_divide(Call& call) {
  const Term x = call.promoted_self();
  const Term y = call.operand("other", x.dtype());
  const Term rest = x.apply(Binary::Kind::FloorMod, y);
  if (x.is_real()) return ((x - rest) / y).apply(Unary::Kind::Round);
  // `x - rest` could overflow. The two remainders differ where truncating rounded up.
  const Term truncated = x / y;
  return truncated - rest.apply(Binary::Kind::NotEqual, x - truncated * y).cast(x.dtype());
}

Term divide(Call& call) {
  const std::string rounding = call.text("rounding_mode", "none");
  if (rounding == "floor") return floor_divide(call);
  if (rounding == "trunc") return truncate(binary<Binary::Kind::Div>(call));
  if (rounding != "none") refuse("rounding_mode='{}' is not supported", rounding);
  return binary<Binary::Kind::Div>(call);
}

Term power(Call& call) {
  const Term base = call.promoted_self();
  return base.apply(Binary::Kind::Pow, call.operand("exponent", base.dtype()));
}

template <Binary::Kind Kind>
Term compare(Call& call) {
  const DType dtype = call.common_dtype("self", "other");
  const Term x = call.operand("self", dtype);
  return x.apply(Kind, call.operand("other", dtype)).cast(call.result_dtype());
}

template <Term (*Lower)(Call&)>
Term on_bools(Call& call) {
  if (call.result_dtype() != DType::Bool) refuse("it is supported for bool tensors only");
  return Lower(call);
}

template <Unary::Kind Kind>
Term rounded(Term x) {
  return x.is_real() ? x.apply(Kind) : x;
}

Term log2(Term x) { return x.apply(Unary::Kind::Log) * std::numbers::log2e; }
Term log10(Term x) { return x.apply(Unary::Kind::Log) * std::numbers::log10e; }

Term not_a_number(Call& call) { return is_nan(call.self()); }

Term choose(Call& call) {
  const Term chosen = call.operand("self", call.result_dtype());
  const Term otherwise = call.operand("other", call.result_dtype());
  return where(call.tensor("condition"), chosen, otherwise);
}

Term masked_fill(Call& call) {
  const Term x = call.self();
  return where(call.tensor("mask"), call.operand("value", x.dtype()), x);
}

Term interpolate_between(Call& call) {
  const Term start = call.self();
  const Term span = call.tensor("end") - start;
  return start + span * call.operand("weight", start.dtype());
}

template <Binary::Kind Kind>
Term add_combined(Call& call) {
  const Term combined = call.tensor("tensor1").apply(Kind, call.tensor("tensor2"));
  return call.self() + combined * call.real("value", 1);
}

Term exp2(Term x) { return x.scalar(2).apply(Binary::Kind::Pow, x); }

Term is_infinite(Call& call) {
  return call.self().cast(DType::Float32).apply(Unary::Kind::Abs) > kLargestFloat;
}

Term replace_non_finite(Call& call) {
  const Term x = call.self();
  if (!x.is_real()) return x;
  Term result = where(is_nan(x), x.scalar(call.real("nan", 0)), x);
  result = where(x > kLargestFloat, x.scalar(call.real("posinf", kLargestFloat)), result);
  return where(x < -kLargestFloat, x.scalar(call.real("neginf", -kLargestFloat)), result);
}

constexpr auto kArithmeticOperators = std::to_array<AtenOperator>({
    {"__and__", on_bools<binary<Binary::Kind::And>>},
    {"__or__", on_bools<binary<Binary::Kind::Or>>},
    {"__xor__", on_bools<binary<Binary::Kind::Xor>>},
    {"acos", formula<arccosine>},
    {"acosh", formula<inverse_hyperbolic_cosine>},
    {"add", add_scaled<Binary::Kind::Add>},
    {"addcdiv", add_combined<Binary::Kind::Div>},
    {"addcmul", add_combined<Binary::Kind::Mul>},
    {"asin", formula<arcsine>},
    {"asinh", formula<inverse_hyperbolic_sine>},
    {"atan", formula<arctangent>},
    {"atan2", binary<Binary::Kind::Atan2>},
    {"atanh", formula<inverse_hyperbolic_tangent>},
    {"bitwise_and", on_bools<binary<Binary::Kind::And>>},
    {"bitwise_not", on_bools<unary<Unary::Kind::Not>>},
    {"bitwise_or", on_bools<binary<Binary::Kind::Or>>},
    {"bitwise_xor", on_bools<binary<Binary::Kind::Xor>>},
    {"ceil", formula<rounded<Unary::Kind::Ceil>>},
    {"cos", unary<Unary::Kind::Cos>},
    {"cosh", formula<hyperbolic_cosine>},
    {"div", divide},
    {"divide", divide},
    {"eq", compare<Binary::Kind::Equal>},
    {"erf", unary<Unary::Kind::Erf>},
    {"exp", unary<Unary::Kind::Exp>},
    {"exp2", formula<exp2>},
    {"expm1", formula<exp_minus_one>},
    {"floor", formula<rounded<Unary::Kind::Floor>>},
    {"floor_divide", floor_divide},
    {"fmod", binary<Binary::Kind::Mod>},
    {"ge", compare<Binary::Kind::GreaterOrEqual>},
    {"gt", compare<Binary::Kind::Greater>},
    {"isinf", is_infinite},
    {"isnan", not_a_number},
    {"le", compare<Binary::Kind::LessOrEqual>},
    {"lerp", interpolate_between},
    {"log", unary<Unary::Kind::Log>},
    {"log10", formula<log10>},
    {"log1p", formula<log_one_plus>},
    {"log2", formula<log2>},
    {"logical_and", on_bools<binary<Binary::Kind::And>>},
    {"logical_not", on_bools<unary<Unary::Kind::Not>>},
    {"logical_or", on_bools<binary<Binary::Kind::Or>>},
    {"logical_xor", on_bools<binary<Binary::Kind::Xor>>},
    {"lt", compare<Binary::Kind::Less>},
    {"masked_fill", masked_fill},
    {"maximum", binary<Binary::Kind::Max>},
    {"minimum", binary<Binary::Kind::Min>},
    {"mul", multiply},
    {"multiply", multiply},
    {"nan_to_num", replace_non_finite},
    {"ne", compare<Binary::Kind::NotEqual>},
    {"neg", unary<Unary::Kind::Neg>},
    {"pow", power},
    {"reciprocal", unary<Unary::Kind::Reciprocal>},
    {"remainder", binary<Binary::Kind::FloorMod>},
    {"round", formula<rounded<Unary::Kind::Round>>},
    {"rsqrt", unary<Unary::Kind::Rsqrt>},
    {"rsub", subtract_from},
    {"sign", unary<Unary::Kind::Sign>},
    {"sin", unary<Unary::Kind::Sin>},
    {"sinh", formula<hyperbolic_sine>},
    {"sqrt", unary<Unary::Kind::Sqrt>},
    {"square", unary<Unary::Kind::Square>},
    {"sub", add_scaled<Binary::Kind::Sub>},
    {"subtract", add_scaled<Binary::Kind::Sub>},
    {"tan", formula<tangent>},
    {"true_divide", divide},
    {"trunc", formula<truncate>},
    {"where", choose},
});

}  // namespace

AtenFamily arithmetic_operators() { return kArithmeticOperators; }

}  // namespace strop::formats::pt2
