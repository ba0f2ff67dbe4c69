#include "formats/lowering/formulas.h"
#include "formats/pt2/operators/operators.h"
#include "ir/ops/normalization.h"

namespace strop::formats::pt2 {
namespace {

Term relu6(Call& call) { return call.self().apply(Clamp{Activation::relu6()}); }

Term hardtanh(Call& call) {
  const Term x = call.self();
  return clamp_between(x, x.scalar(call.real("min_val", -1)), x.scalar(call.real("max_val", 1)));
}

Term clamp(Call& call) {
  const Term x = call.promoted_self();
  const std::optional<Term> min = call.optional_operand("min", x.dtype());
  return clamp_between(x, min, call.optional_operand("max", x.dtype()));
}

Term leaky_relu(Call& call) {
  const auto slope = static_cast<float>(call.real("negative_slope", 0.01));
  return call.self().apply(Unary{Unary::Kind::LeakyRelu, slope});
}

Term prelu(Call& call) {
  const Term x = call.self();
  const Term slope = call.tensor("weight");
  return x.apply(Binary::Kind::PRelu,
                 slope.elements() == 1 ? slope.reshape({}) : slope.along(1, x));
}

Term elu(Call& call) {
  const Term x = call.self();
  const double input_scale = call.real("input_scale", 1);
  const Term stretched = input_scale == 1 ? x : where(x > 0, x, x * input_scale);
  return scaled_elu(stretched, call.real("alpha", 1), call.real("scale", 1));
}

Term selu(Term x) { return scaled_elu(x, kSeluAlpha, kSeluGamma); }
Term continuous_elu(Call& call) { return celu(call.self(), call.real("alpha", 1)); }

Term gelu_as_told(Call& call) { return gelu(call.self(), call.text("approximate", "none")); }

Term softplus(Call& call) {
  // From here on the curve and the line are the same in float32.
  constexpr double kUsualThreshold = 20;
  const Term x = call.self();
  const double beta = call.real("beta", 1);
  const double threshold = call.real("threshold", kUsualThreshold);
  const Term scaled = x * beta;
  const Term curve = scaled.apply(Unary::Kind::Softplus) / beta;
  return threshold >= kUsualThreshold ? curve : where(scaled > threshold, x, curve);
}

Term log_sigmoid(Term x) { return -(-x).apply(Unary::Kind::Softplus); }
Term hardshrink(Call& call) { return shrink(call.self(), call.real("lambd", 0.5), 0); }

Term softshrink(Call& call) {
  return shrink(call.self(), call.real("lambd", 0.5), call.real("lambd", 0.5));
}

Term threshold(Call& call) {
  const Term x = call.self();
  return where(x > call.real("threshold"), x, call.operand("value", x.dtype()));
}

Term glu(Call& call) {
  const Term x = call.self();
  const std::int64_t axis = call.integer("dim", -1);
  const std::int64_t half = x.size(axis) / 2;
  const Term gate = x.slice(axis, half, half).apply(Unary::Kind::Sigmoid);
  return x.slice(axis, 0, half) * gate;
}

template <bool Log>
Term softmax(Call& call) {
  call.ignore({"half_to_float"});
  const Term x = call.promoted_self();
  return x.apply(Softmax{.axis = x.resolve(call.integer("dim")), .log = Log});
}

Term dropout(Call& call) {
  const bool drops = call.real("p") > 0;
  require_inference(call.flag("train") && drops);
  return call.self();
}

constexpr auto kActivationOperators = std::to_array<AtenOperator>({
    {"_log_softmax", softmax<true>},
    {"_softmax", softmax<false>},
    {"alpha_dropout", dropout, Memory::View},
    {"celu", continuous_elu},
    {"clamp", clamp},
    {"clamp_max", clamp},
    {"clamp_min", clamp},
    {"clip", clamp},
    {"dropout", dropout, Memory::View},
    {"elu", elu},
    {"feature_alpha_dropout", dropout, Memory::View},
    {"feature_dropout", dropout, Memory::View},
    {"gelu", gelu_as_told},
    {"glu", glu},
    {"hardshrink", hardshrink},
    {"hardsigmoid", unary<Unary::Kind::HardSigmoid>},
    {"hardswish", unary<Unary::Kind::HardSwish>},
    {"hardtanh", hardtanh},
    {"leaky_relu", leaky_relu},
    {"log_sigmoid", formula<log_sigmoid>},
    {"log_softmax", softmax<true>},
    {"mish", formula<mish>},
    {"prelu", prelu},
    {"relu", formula<relu>},
    {"relu6", relu6},
    {"selu", formula<selu>},
    {"sigmoid", unary<Unary::Kind::Sigmoid>},
    {"silu", unary<Unary::Kind::Silu>},
    {"softmax", softmax<false>},
    {"softplus", softplus},
    {"softshrink", softshrink},
    {"tanh", unary<Unary::Kind::Tanh>},
    {"threshold", threshold},
});

}  // namespace

AtenFamily activation_operators() { return kActivationOperators; }

}  // namespace strop::formats::pt2
