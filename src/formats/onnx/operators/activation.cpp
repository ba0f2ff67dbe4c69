#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"
#include "ir/ops/normalization.h"

namespace strop::formats::onnx {
namespace {

std::optional<Term> clip_bound(Call& call, std::string_view name, size_t index) {
  if (call.has(name)) return call.input().scalar(call.real(name));
  if (!call.has_input(index)) return std::nullopt;
  const Term bound = call.input(index);
  if (call.emitter().arithmetic().is_float64()) return bound;  // A copy would lose its digits.
  const Tensor* known = call.evaluator().find(bound.value());
  return known != nullptr ? call.emitter().constant(*known) : bound;
}

Term clip(Call& call) {
  const std::optional<Term> min = clip_bound(call, "min", 1);
  return clamp_between(call.input(), min, clip_bound(call, "max", 2));
}

Term leaky_relu(Call& call) {
  return call.input().apply(Unary{Unary::Kind::LeakyRelu, call.real("alpha", 0.01F)});
}

Term prelu(Call& call) { return call.input().apply(Binary::Kind::PRelu, call.input(1)); }
Term elu(Call& call) { return scaled_elu(call.input(), call.real("alpha", 1), 1); }
Term continuous_elu(Call& call) { return celu(call.input(), call.real("alpha", 1)); }

Term selu(Call& call) {
  return scaled_elu(call.input(), call.real("alpha", kSeluAlpha), call.real("gamma", kSeluGamma));
}

Term gelu_as_told(Call& call) { return gelu(call.input(), call.text("approximate", "none")); }

Term hard_sigmoid(Call& call) {
  const float alpha = call.real("alpha", 0.2F);
  const float beta = call.real("beta", 0.5F);
  if (alpha == 1.0F / 6 && beta == 0.5F) return call.input().apply(Unary::Kind::HardSigmoid);
  return (call.input() * alpha + beta).clamp(0, 1);
}

Term swish(Call& call) {
  const Term x = call.input();
  return x * (x * call.real("alpha", 1)).apply(Unary::Kind::Sigmoid);
}

template <Term (*Gate)(Call&)>
Term gated(Call& call) {
  const Term gate = Gate(call);
  require(gate.shape() == call.input(1).shape(), "its inputs differ in shape");
  return gate * call.input(1);
}

Term thresholded_relu(Call& call) {
  const Term x = call.input();
  return where(x > call.real("alpha", 1), x, x.scalar(0));
}

Term shrink_as_told(Call& call) {
  return shrink(call.input(), call.real("lambd", 0.5F), call.real("bias", 0));
}

// Before opset 13, these operators work on all axes from `axis` on, taken as one.
constexpr std::int64_t kSingleAxisOpset = 13;

Term along_axis_in(std::int64_t opset, Term (*along)(Term, int), Term x, std::int64_t axis) {
  return along(opset < kSingleAxisOpset ? x.flatten(axis) : x, x.resolve(axis)).reshape(x.shape());
}

template <Term (*Along)(Term, int)>
Term along_axis(Call& call) {
  const std::int64_t axis = call.integer("axis", call.opset() < kSingleAxisOpset ? 1 : -1);
  return along_axis_in(call.opset(), Along, call.input(), axis);
}

Term softmax(Term x, int axis) { return x.apply(Softmax{axis}); }
Term log_softmax(Term x, int axis) { return x.apply(Softmax{.axis = axis, .log = true}); }

Term hardmax(Term x, int axis) {
  const Term winner = x.apply(ArgReduce{ArgReduce::Kind::Max, axis});
  return one_hot(winner, axis, x.size(axis)).cast(x.dtype());
}

Terms dropout(Call& call) {
  call.ignore({"ratio", "seed"});
  const bool has_ratio = call.optional_input(1).has_value();
  const bool is_training = call.has_input(2) && call.known_integer(2, "training_mode") != 0;
  if (is_training && (!has_ratio || call.known_real(1, "ratio") != 0)) {
    refuse("it is in training mode. Export the model for inference");
  }
  const Term x = call.input();
  return {x, call.emitter().scalar(1, DType::Bool).broadcast(x.shape())};
}

constexpr auto kActivationOperators = std::to_array<OnnxOperator>({
    {"Celu", continuous_elu},
    {"Clip", clip},
    {"Dropout", dropout},
    {"Elu", elu},
    {"GeGLU", gated<gelu_as_told>},
    {"Gelu", gelu_as_told},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", unary<Unary::Kind::HardSwish>},
    {"Hardmax", along_axis<hardmax>},
    {"LeakyRelu", leaky_relu},
    {"LogSoftmax", along_axis<log_softmax>},
    {"Mish", formula<mish>},
    {"PRelu", prelu},
    {"Relu", formula<relu>},
    {"Selu", selu},
    {"Shrink", shrink_as_told},
    {"Sigmoid", unary<Unary::Kind::Sigmoid>},
    {"Softmax", along_axis<softmax>},
    {"Softplus", unary<Unary::Kind::Softplus>},
    {"Softsign", formula<softsign>},
    {"SwiGLU", gated<swish>},
    {"Swish", swish},
    {"Tanh", unary<Unary::Kind::Tanh>},
    {"ThresholdedRelu", thresholded_relu},
});

}  // namespace

Term softmax_in_opset(Term x, std::int64_t axis, std::int64_t opset) {
  return along_axis_in(opset, softmax, x, axis);
}

OnnxFamily activation_operators() { return kActivationOperators; }

}  // namespace strop::formats::onnx
