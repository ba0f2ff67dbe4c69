#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include "formats/tflite/lower/rewrite.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "reference/unary_rule.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

/// Any function from int8 to int8, exactly.
Value& look_up_in_table(const Rewrite& rewrite) {
  const std::array<std::int8_t, 256> results = reference::unary_table(rewrite.node);
  Value& table = rewrite.builder.constant(Tensor::copy_of(
      rewrite.output().with_shape({std::ssize(results)}), std::as_bytes(std::span(results))));
  Value& stored = rewrite.builder.add(Cast{DType::Int32}, {&rewrite.input()});
  return rewrite.builder.add(Gather{0},
                             {&table, &rewrite.binary(Binary::Kind::Add, stored, -INT8_MIN)});
}

Value& without_integer_form(const Rewrite& rewrite) {
  return rewrite.input().dtype() == DType::Int8 ? look_up_in_table(rewrite)
                                                : rewrite.approximated_in_floats();
}

bool has_integer_form(const Rewrite& rewrite) {
  const auto& op = rewrite.node.as<Unary>();
  const Quantization& input = rewrite.input().quantization();
  const Quantization& output = rewrite.node.output().quantization();
  const bool is_int8 = rewrite.output().dtype == DType::Int8;
  const auto has_fixed_scale = [&](float int8_scale, std::int32_t int8_zero_point) {
    constexpr float kMaxInputScale = 8;
    return is_int8 ? output == Quantization::per_tensor(int8_scale, int8_zero_point) &&
                         input.scale() < kMaxInputScale
                   : output == Quantization::per_tensor(1.0F / 32768, 0);
  };
  switch (op.kind) {
    case Unary::Kind::Abs:
    case Unary::Kind::LeakyRelu: return true;
    case Unary::Kind::Sigmoid: return has_fixed_scale(1.0F / 256, INT8_MIN);
    case Unary::Kind::Tanh: return has_fixed_scale(1.0F / 128, 0);
    case Unary::Kind::HardSwish: return is_int8 && input.scale() / 128 < output.scale();
    case Unary::Kind::Elu: return is_int8 && op.alpha == 1;
    default: return is_int8 && std::ranges::count(rewrite.dialect.int8_functions, op.kind) > 0;
  }
}

/// tanh(x * p(x * x)), for a polynomial p given from its highest power down.
Value& tanh_of_odd_polynomial(const Rewrite& rewrite, Value& x, std::span<const float> factors) {
  Value& square = rewrite.binary(Binary::Kind::Mul, x, x);
  Value* sum = &rewrite.builder.scalar(factors.front());
  for (const float factor : factors.subspan(1)) {
    sum =
        &rewrite.binary(Binary::Kind::Add, rewrite.binary(Binary::Kind::Mul, square, *sum), factor);
  }
  return rewrite.unary(Unary::Kind::Tanh, rewrite.binary(Binary::Kind::Mul, x, *sum));
}

// A minimax fit, within 3e-6 everywhere.
constexpr std::array kErfFactors = {3.22442157e-5F, -4.1513908e-4F, -4.96821694e-4F, 0.102932929F,
                                    1.12835817F};
constexpr float kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr std::array kGeluFactors = {0.044715F * kRootOfTwoOverPi, kRootOfTwoOverPi};

/// x times `gate`, moved from -1..1 to 0..1.
Value& gated(const Rewrite& rewrite, Value& x, Value& gate) {
  return rewrite.binary(Binary::Kind::Mul, rewrite.binary(Binary::Kind::Mul, x, 0.5F),
                        rewrite.binary(Binary::Kind::Add, gate, 1));
}

Value& sign(const Rewrite& rewrite, Value& x) {
  const auto indicator = [&](Binary::Kind comparison) -> Value& {
    return rewrite.builder.add(Cast{x.dtype()}, {&rewrite.binary(comparison, x, 0)});
  };
  Value& positive = indicator(Binary::Kind::Greater);
  return rewrite.binary(Binary::Kind::Sub, positive, indicator(Binary::Kind::Less));
}

// max(x, 0) + log(1 + exp(-|x|)), which cannot overflow.
Value& softplus(const Rewrite& rewrite, Value& x) {
  Value& negative = rewrite.unary(Unary::Kind::Neg, rewrite.unary(Unary::Kind::Abs, x));
  Value& sum = rewrite.binary(Binary::Kind::Add, rewrite.unary(Unary::Kind::Exp, negative), 1);
  Value& tail = rewrite.unary(Unary::Kind::Log, sum);
  return rewrite.binary(Binary::Kind::Add, rewrite.binary(Binary::Kind::Max, x, 0), tail);
}

Value& scaled_elu(const Rewrite& rewrite, Value& x, float alpha) {
  Value& curve =
      rewrite.builder.add(Unary{Unary::Kind::Elu, 1}, {&rewrite.binary(Binary::Kind::Min, x, 0)});
  Value& tail = rewrite.binary(Binary::Kind::Mul, curve, alpha);
  return rewrite.binary(Binary::Kind::Add, rewrite.binary(Binary::Kind::Max, x, 0), tail);
}

Value* lower_float_function(const Rewrite& rewrite) {
  const auto& op = rewrite.node.as<Unary>();
  const Builder& builder = rewrite.builder;
  Value& x = rewrite.input();
  switch (op.kind) {
    case Unary::Kind::Sign: return &sign(rewrite, x);
    case Unary::Kind::Reciprocal: return &rewrite.binary(Binary::Kind::Div, builder.scalar(1), x);
    case Unary::Kind::Erf: return &tanh_of_odd_polynomial(rewrite, x, kErfFactors);
    case Unary::Kind::Silu:
      return &rewrite.binary(Binary::Kind::Mul, x, rewrite.unary(Unary::Kind::Sigmoid, x));
    case Unary::Kind::Softplus: return &softplus(rewrite, x);
    case Unary::Kind::Elu: return op.alpha == 1 ? nullptr : &scaled_elu(rewrite, x, op.alpha);
    case Unary::Kind::HardSigmoid: {
      Value& ramp =
          builder.add(Binary{Binary::Kind::Add, Activation::relu6()}, {&x, &builder.scalar(3)});
      return &rewrite.binary(Binary::Kind::Mul, ramp, 1.0F / 6);
    }
    case Unary::Kind::Gelu: {
      Value& scaled = rewrite.binary(Binary::Kind::Mul, x, 1 / std::numbers::sqrt2_v<float>);
      return &gated(rewrite, x, rewrite.unary(Unary::Kind::Erf, scaled));
    }
    case Unary::Kind::GeluTanh:
      return &gated(rewrite, x, tanh_of_odd_polynomial(rewrite, x, kGeluFactors));
    default: return nullptr;
  }
}

Value* lower_integer_function(const Rewrite& rewrite) {
  Value& x = rewrite.input();
  switch (rewrite.node.as<Unary>().kind) {
    case Unary::Kind::Not: return nullptr;
    case Unary::Kind::Neg: return &rewrite.binary(Binary::Kind::Mul, x, -1);
    case Unary::Kind::Abs:
      return &rewrite.binary(Binary::Kind::Max, x, rewrite.binary(Binary::Kind::Mul, x, -1));
    case Unary::Kind::Square: return &rewrite.binary(Binary::Kind::Mul, x, x);
    case Unary::Kind::Sign: return &sign(rewrite, x);
    case Unary::Kind::Floor:
    case Unary::Kind::Ceil:
    case Unary::Kind::Round: return &x;
    default: fail("TFLite has no form of it for {} without a scale", name_of(x.dtype()));
  }
}

/// Whether `rescaling`, and then the bounds of the int8 clamp, give the clamp's own bytes.
bool rescales_alike(const Node& clamp, const Node& rescaling) {
  const std::array<std::int8_t, 256> wanted = reference::unary_table(clamp);
  return std::ranges::equal(reference::unary_table(rescaling), wanted, {}, [&](std::int8_t result) {
    return std::clamp(result, wanted.front(), wanted.back());
  });
}

Value& rescale_then_clamp(const Rewrite& rewrite) {
  Value& rescaled = rewrite.with_data(Quantize{rewrite.output().dtype}, rewrite.input());
  if (rescaled.dtype() == DType::Int8 && !rescales_alike(rewrite.node, *rescaled.producer())) {
    return look_up_in_table(rewrite);
  }
  return rewrite.builder.add(rewrite.node.op(), {&rescaled});
}

}  // namespace

Value* lower_unary(const Rewrite& rewrite) {
  if (rewrite.output().is_float()) return lower_float_function(rewrite);
  if (!rewrite.output().is_quantized()) return lower_integer_function(rewrite);
  return has_integer_form(rewrite) ? nullptr : &without_integer_form(rewrite);
}

// TFLite Micro has RELU, which rescales, and RELU6, which does not. It lacks the other two.
Value* lower_clamp(const Rewrite& rewrite) {
  const Activation bounds = rewrite.node.as<Clamp>().bounds;
  const bool has_relus = rewrite.output().is_float() || rewrite.output().is_quantized();
  if (has_relus && bounds == Activation::relu()) return nullptr;
  if (rewrite.input().type() != rewrite.output()) return &rescale_then_clamp(rewrite);
  if (has_relus && bounds == Activation::relu6()) return nullptr;

  Value* result = &rewrite.input();
  if (!std::isinf(bounds.min)) result = &rewrite.binary(Binary::Kind::Max, *result, bounds.min);
  if (!std::isinf(bounds.max)) result = &rewrite.binary(Binary::Kind::Min, *result, bounds.max);
  return result;
}

// Widening and narrowing again, as around an `ArgReduce`, would need int64 in TFLite Micro.
Value* lower_cast(const Rewrite& rewrite) {
  const Node* earlier = rewrite.input().producer();
  if (earlier == nullptr || !earlier->is<Cast>()) return nullptr;
  Value& original = earlier->input(0);
  if (original.dtype() != DType::Int32 || rewrite.input().dtype() != DType::Int64) return nullptr;
  return original.type() == rewrite.output() ? &original
                                             : &rewrite.with_data(rewrite.node.op(), original);
}

}  // namespace strop::formats::tflite
