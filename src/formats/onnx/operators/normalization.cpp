#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

constexpr float kUsualEpsilon = 1e-5F;

Affine affine_of(Call& call) { return {call.input(1), call.optional_input(2)}; }

float epsilon_of(Call& call) {
  call.ignore({"stash_type"});  // Statistics are taken in float32.
  return call.real("epsilon", kUsualEpsilon);
}

Term normalize_batch(Call& call) {
  call.ignore({"momentum"});
  call.expect("training_mode", 0);
  call.expect("spatial", 1);
  return batch_norm(call.input(), call.input(3), call.input(4), affine_of(call), epsilon_of(call));
}

Term normalize_instances(Call& call) {
  const Term x = call.input();
  return group_norm(x, x.size(1), affine_of(call), epsilon_of(call));
}

Term normalize_groups(Call& call) {
  const Term x = call.input();
  // Opset 18 has a scale and a bias for each group, and later ones for each channel.
  const auto per_channel = [&](Term vector) {
    return repeat_each(vector, 0, x.size(1) / std::max<std::int64_t>(vector.elements(), 1));
  };
  const Affine affine = {per_channel(call.input(1)), per_channel(call.input(2))};
  return group_norm(x, call.integer("num_groups"), affine, epsilon_of(call));
}

Axes trailing_axes(Call& call, Term x) { return x.axes_from(x.resolve(call.integer("axis", -1))); }

Terms normalize_layer(Call& call) {
  const Term x = call.input();
  const Axes axes = trailing_axes(call, x);
  const float epsilon = epsilon_of(call);
  const Term result = layer_norm(x, axes, affine_of(call), epsilon);
  if (call.result_count() == 1) return {result};
  return {result, x.reduce(Reduce::Kind::Mean, axes),
          (variance(x, axes, 0, true) + epsilon).apply(Unary::Kind::Rsqrt)};
}

Term normalize_power(Call& call) {
  const Term x = call.input();
  return rms_norm(x, trailing_axes(call, x), call.input(1), epsilon_of(call));
}

Term normalize_length(Call& call) {
  const Term x = call.input();
  const auto order = static_cast<double>(call.integer("p", 2));
  const Term length = vector_norm(x, order, {x.resolve(call.integer("axis", -1))}, true);
  return x / where(length > 0, length, x.scalar(1));
}

Term normalize_locally(Call& call) {
  const Term x = call.input();
  const std::int64_t size = call.integer("size");
  require(size > 0 && x.rank() >= 2, "a size of {} does not fit {}", size, to_string(x.shape()));
  Pad around = {Shape(x.rank()), Shape(x.rank())};
  around.before[1] = (size - 1) / 2;
  around.after[1] = size / 2;
  const Term neighbours = sliding_windows(x.apply(Unary::Kind::Square).apply(around), 1, size, 1);
  const Term power = neighbours.reduce(Reduce::Kind::Mean, {2}, false);
  const Term damping = power * call.real("alpha", 1e-4F) + call.real("bias", 1);
  return x / damping.apply(Binary::Kind::Pow, x.scalar(call.real("beta", 0.75F)));
}

Term standardize(Call& call) {
  const Term x = call.input();
  const Axes axes = x.resolve_all(call.integers("axes", Shape{0, 2, 3}));
  const Term deviation = variance(x, axes, 0, true).apply(Unary::Kind::Sqrt);
  const Term centred = x - x.reduce(Reduce::Kind::Mean, axes);
  return centred / (deviation + call.real("epsilon", 1e-9F));
}

constexpr auto kNormalizationOperators = std::to_array<OnnxOperator>({
    {"BatchNormalization", normalize_batch},
    {"GroupNormalization", normalize_groups},
    {"InstanceNormalization", normalize_instances},
    {"LRN", normalize_locally},
    {"LayerNormalization", normalize_layer},
    {"LpNormalization", normalize_length},
    {"MeanVarianceNormalization", standardize},
    {"RMSNormalization", normalize_power},
});

}  // namespace

OnnxFamily normalization_operators() { return kNormalizationOperators; }

}  // namespace strop::formats::onnx
