#include "formats/lowering/quantization.h"

#include <algorithm>
#include <cmath>

#include "formats/lowering/refusal.h"
#include "ir/ops/conversion.h"

namespace strop::formats {
namespace {

std::optional<Quantization> known_quantization(Term x, const QuantizationTerms& parameters,
                                               Evaluator& evaluator) {
  const Tensor* scales = evaluator.find(parameters.scale.value());
  if (scales == nullptr) return std::nullopt;
  Quantization known = {scales->to_floats()};
  if (known.is_per_channel()) known.axis = x.resolve(parameters.axis);

  if (parameters.zero_point) {
    const Tensor* zeros = evaluator.find(parameters.zero_point->cast(DType::Int32).value());
    if (zeros == nullptr) return std::nullopt;
    const std::span values = zeros->values<std::int32_t>();
    known.zero_points.assign(values.begin(), values.end());
  }
  if (known.zero_points.size() <= 1) {
    const std::int32_t shared = known.zero_points.empty() ? 0 : known.zero_points.front();
    known.zero_points.assign(known.scales.size(), shared);
  }
  return known;
}

Term broadcastable(Term parameter, std::int64_t axis, Term x) {
  const Term real = parameter.cast(DType::Float32);
  return parameter.elements() == 1 ? real.reshape({}) : real.along(axis, x);
}

void require_per_axis(const QuantizationTerms& parameters) {
  if (parameters.scale.rank() > 1 && parameters.scale.elements() > 1) {
    refuse("scales per block are not supported");
  }
}

Term with_quantization(Term x, const Quantization& quantization) {
  x.value().set_quantization(quantization);
  return x;
}

bool has_only_positive_scales(const Quantization& quantization) {
  return std::ranges::none_of(quantization.scales, [](float scale) { return scale <= 0; });
}

// The same real numbers under positive scales, if the type can hold them. onnxruntime gives the
// bias of a Gemm a negative scale where `beta` is negative.
std::optional<Tensor> with_positive_scales(const Tensor& stored, Quantization quantization) {
  TensorType type = {stored.dtype(), stored.shape(), quantization};
  if (has_only_positive_scales(quantization)) return stored.with_type(type);
  for (float& scale : type.quantization->scales) scale = scale == 0 ? 1 : std::abs(scale);
  validate(type);

  const std::int64_t run =
      quantization.is_per_channel() ? strides_of(type.shape)[quantization.axis] : 1;
  const auto [min, max] = range_of(type.dtype);
  std::vector<std::int64_t> steps = stored.to_integers();
  for (std::int64_t i = 0; i < std::ssize(steps); ++i) {
    const std::int64_t channel = i / run % std::ssize(quantization.scales);
    const std::int64_t zero = quantization.zero_point(channel);
    if (quantization.scale(channel) < 0) steps[i] = 2 * zero - steps[i];
    if (quantization.scale(channel) == 0) steps[i] = zero;
    if (steps[i] < min || steps[i] > max) return std::nullopt;
  }
  return Tensor::of_integers(type, steps);
}

}  // namespace

Term quantize(Term x, const QuantizationTerms& parameters, DType dtype, IntegerRange range,
              Evaluator& evaluator) {
  require_per_axis(parameters);
  if (dtype == DType::Float32 || dtype == DType::Bool) refuse("it quantizes to {}", name_of(dtype));
  const auto min = static_cast<float>(range.min);
  const auto max = static_cast<float>(range.max);

  const std::optional<Quantization> known = known_quantization(x, parameters, evaluator);
  if (known && known->scales.size() == 1 && has_only_positive_scales(*known) &&
      evaluator.find(x.value()) == nullptr) {
    if (range.min > range_of(dtype).min || range.max < range_of(dtype).max) {
      const auto zero = static_cast<float>(known->zero_point());
      x = x.clamp((min - zero) * known->scale(), (max - zero) * known->scale());
    }
    return with_quantization(x.apply(Quantize{dtype}), *known);
  }

  Term steps = (x / broadcastable(parameters.scale, parameters.axis, x)).apply(Unary::Kind::Round);
  if (parameters.zero_point)
    steps = steps + broadcastable(*parameters.zero_point, parameters.axis, x);
  return steps.clamp(min, max).cast(dtype);
}

Term dequantize(Term x, const QuantizationTerms& parameters, Evaluator& evaluator) {
  require_per_axis(parameters);
  if (const std::optional<Quantization> known = known_quantization(x, parameters, evaluator)) {
    if (x.value().type().quantization == known) return x.apply(Dequantize{});
    if (const Tensor* stored = evaluator.find(x.value())) {
      const std::optional<Tensor> scaled = with_positive_scales(*stored, *known);
      if (scaled) return x.emitter().constant(*scaled).apply(Dequantize{});
    } else if (!known->is_per_channel() && has_only_positive_scales(*known)) {
      return with_quantization(x.apply(Cast{x.dtype()}), *known).apply(Dequantize{});
    }
  }

  const Term steps = less_zero_point(x, parameters.zero_point, parameters.axis);
  return steps * broadcastable(parameters.scale, parameters.axis, x);
}

Term less_zero_point(Term x, std::optional<Term> zero_point, std::int64_t axis) {
  const Term stored = x.cast(DType::Float32);
  return zero_point ? stored - broadcastable(*zero_point, axis, x) : stored;
}

}  // namespace strop::formats
