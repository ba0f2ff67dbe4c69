#include "formats/lowering/formulas.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "formats/lowering/refusal.h"
#include "ir/ops/normalization.h"

namespace strop::formats {
namespace {

using Function = Unary::Kind;

constexpr float kUnbounded = std::numeric_limits<float>::infinity();

std::optional<float> constant_bound(std::optional<Term> bound, float absent) {
  if (!bound) return absent;
  const Tensor* tensor = bound->value().constant();
  if (tensor == nullptr || bound->elements() != 1) return std::nullopt;
  const float number = tensor->to_floats().front();
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

// The root of 1 - x², in a form that stays precise near 1.
Term other_leg(Term x) {
  const Term below = x.scalar(1) - x;
  return (below * (x + 1)).apply(Function::Sqrt);
}

// The inverse hyperbolic sine and cosine both tend to log(2x), which does not overflow.
Term or_logarithm_if_large(Term x, Term moderate) {
  constexpr double kLarge = 1e4;
  const Term large = x.apply(Function::Log) + std::numbers::ln2;
  return where(x > kLarge, large, moderate);
}

}  // namespace

Term relu(Term x) { return clamp_between(x, x.scalar(0), std::nullopt); }
Term mish(Term x) { return x * x.apply(Function::Softplus).apply(Function::Tanh); }
Term softsign(Term x) { return x / (x.apply(Function::Abs) + 1); }
Term tangent(Term x) { return x.apply(Function::Sin) / x.apply(Function::Cos); }
Term arctangent(Term x) { return x.apply(Binary::Kind::Atan2, x.scalar(1)); }
Term arcsine(Term x) { return x.apply(Binary::Kind::Atan2, other_leg(x)); }
Term arccosine(Term x) { return other_leg(x).apply(Binary::Kind::Atan2, x); }
Term hyperbolic_sine(Term x) { return x.apply(Function::Tanh) * hyperbolic_cosine(x); }
Term hyperbolic_cosine(Term x) { return (x.apply(Function::Exp) + (-x).apply(Function::Exp)) / 2; }
Term is_nan(Term x) { return x.apply(Binary::Kind::NotEqual, x); }

Term inverse_hyperbolic_sine(Term x) {
  const Term magnitude = x.apply(Function::Abs);
  const Term square = x.apply(Function::Square);
  const Term excess = square / ((square + 1).apply(Function::Sqrt) + 1);
  const Term result = or_logarithm_if_large(magnitude, log_one_plus(magnitude + excess));
  return result * x.apply(Function::Sign);
}

Term inverse_hyperbolic_cosine(Term x) {
  const Term excess = x - 1;
  const Term root = excess.apply(Function::Sqrt);
  return or_logarithm_if_large(x, log_one_plus(excess + root * (x + 1).apply(Function::Sqrt)));
}

Term inverse_hyperbolic_tangent(Term x) {
  const Term rising = log_one_plus(x);
  return (rising - log_one_plus(-x)) / 2;
}

Term truncate(Term x) {
  return x.is_real() ? where(x < 0, x.apply(Function::Ceil), x.apply(Function::Floor)) : x;
}

Term exp_minus_one(Term x) { return (x / 2).apply(Function::Tanh) * (x.apply(Function::Exp) + 1); }

Term log_one_plus(Term x) {
  // The quotient puts back what the sum rounded away.
  const Term sum = x + 1;
  const Term kept = sum - 1;
  const Term plain = sum.apply(Function::Log);
  const Term corrected = where(kept.apply(Binary::Kind::Equal, x.scalar(0)), x, plain * (x / kept));
  return where(x > 1, plain, corrected);
}

Term gelu(Term x, std::string_view approximation) {
  if (approximation == "tanh") return x.apply(Function::GeluTanh);
  if (approximation != "none") refuse("approximate='{}' is not supported", approximation);
  return x.apply(Function::Gelu);
}

Term scaled_elu(Term x, double alpha, double gamma) {
  return x.apply(Unary{Function::Elu, static_cast<float>(alpha)}) * gamma;
}

Term celu(Term x, double alpha) {
  return where(x > 0, x, ((x / alpha).apply(Function::Exp) - 1) * alpha);
}

Term shrink(Term x, double threshold, double bias) {
  return where(x > threshold, x - bias, where(x < -threshold, x + bias, x.scalar(0)));
}

Term clamp_between(Term x, std::optional<Term> min, std::optional<Term> max) {
  const std::optional<float> low = constant_bound(min, -kUnbounded);
  const std::optional<float> high = constant_bound(max, kUnbounded);
  const bool is_float32 = x.is_real() && !SourceEmitter::of(x).arithmetic().is_float64();
  if (is_float32 && low && high) return x.clamp(*low, *high);
  if (min) x = x.apply(Binary::Kind::Max, *min);
  return max ? x.apply(Binary::Kind::Min, *max) : x;
}

Term vector_norm(Term x, double order, const Axes& axes, bool keep_dims) {
  if (order == 0) refuse("the norm of order 0 is not supported");
  const auto sum = [&](Term terms) { return terms.reduce(Reduce::Kind::Sum, axes, keep_dims); };
  if (order == 2) return sum(x.apply(Function::Square)).apply(Function::Sqrt);

  const Term magnitude = x.apply(Function::Abs);
  if (order == 1) return sum(magnitude);
  if (std::isinf(order)) {
    return magnitude.reduce(order > 0 ? Reduce::Kind::Max : Reduce::Kind::Min, axes, keep_dims);
  }
  return sum(magnitude.apply(Binary::Kind::Pow, x.scalar(order)))
      .apply(Binary::Kind::Pow, x.scalar(1 / order));
}

Term log_sum_exp(Term x, const Axes& axes, bool keep_dims) {
  // A finite peak, since infinity less itself is not a number.
  const Term peak = x.reduce(Reduce::Kind::Max, axes).clamp(-kLargestFloat, kLargestFloat);
  const Term sum = (x - peak).apply(Function::Exp).reduce(Reduce::Kind::Sum, axes);
  const Term result = sum.apply(Function::Log) + peak;
  return keep_dims ? result : result.squeeze(axes);
}

Term variance(Term x, const Axes& axes, double correction, bool keep_dims) {
  const auto count = static_cast<double>(element_count(permute(x.shape(), axes)));
  const Term squares = x.apply(Binary::Kind::SquaredDifference, x.reduce(Reduce::Kind::Mean, axes));
  return squares.reduce(Reduce::Kind::Mean, axes, keep_dims) *
         (count / std::max(count - correction, 0.0));
}

Term layer_norm(Term x, const Axes& axes, const Affine& affine, double epsilon) {
  const LayerNorm op = {axes, static_cast<float>(epsilon)};
  if (affine.scale && affine.bias) return x.apply(op, {*affine.scale, *affine.bias});
  if (affine.scale) return x.apply(op, {*affine.scale});
  return affine.bias ? x.apply(op) + *affine.bias : x.apply(op);
}

Term rms_norm(Term x, const Axes& axes, std::optional<Term> scale, double epsilon) {
  const Term power = x.apply(Function::Square).reduce(Reduce::Kind::Mean, axes);
  const Term normalized = x * (power + epsilon).apply(Function::Rsqrt);
  return scale ? normalized * *scale : normalized;
}

Term batch_norm(Term x, Term mean, Term running_variance, const Affine& affine, double epsilon) {
  const Term deviation = (running_variance + epsilon).apply(Function::Sqrt);
  const Term factor = affine.scale.value_or(x.scalar(1)) / deviation;
  const Term offset = affine.bias.value_or(x.scalar(0)) - mean * factor;
  const Term scaled = x * factor.along(1, x);
  return scaled + offset.along(1, x);
}

Term group_norm(Term x, std::int64_t groups, const Affine& affine, double epsilon) {
  const Term grouped = groups == x.size(1) ? x : x.unflatten(1, {groups, -1});
  Term result = layer_norm(grouped, grouped.axes_from(2), {}, epsilon).reshape(x.shape());
  if (affine.scale) result = result * affine.scale->along(1, x);
  return affine.bias ? result + affine.bias->along(1, x) : result;
}

}  // namespace strop::formats
