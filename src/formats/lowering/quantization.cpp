#include "formats/lowering/quantization.h"

#include <algorithm>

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

}  // namespace

Term quantize(Term x, const QuantizationTerms& parameters, DType dtype, IntegerRange range,
              Evaluator& evaluator) {
  require_per_axis(parameters);
  if (dtype == DType::Float32 || dtype == DType::Bool) refuse("it quantizes to {}", name_of(dtype));
  const auto min = static_cast<float>(range.min);
  const auto max = static_cast<float>(range.max);

  const std::optional<Quantization> known = known_quantization(x, parameters, evaluator);
  if (known && known->scales.size() == 1 && evaluator.find(x.value()) == nullptr) {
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
      const Tensor scaled = stored->with_type({x.dtype(), x.shape(), known});
      return x.emitter().constant(scaled).apply(Dequantize{});
    }
    if (!known->is_per_channel()) {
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
