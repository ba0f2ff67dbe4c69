// onnxruntime's operators on quantized tensors. Each becomes its float operator between
// `Dequantize` and `Quantize`, which `fuse_quantization` then turns into an int8 one.

#include <algorithm>
#include <cmath>

#include "formats/lowering/products.h"
#include "formats/lowering/spatial.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/quantization.h"

namespace strop::formats::onnx {
namespace {

Term real_input(Call& call, size_t index) { return dequantized_input(call, index, 0); }

// The result's scale is input `index`. Without a zero point, it has the type of input `like`.
Term quantized_as(Call& call, Term result, size_t index, size_t like = 0) {
  const QuantizationTerms parameters = parameters_at(call, index, 0);
  const DType dtype = parameters.zero_point.value_or(call.quantized_input(like)).dtype();
  return quantize(result, parameters, dtype, range_of(dtype), call.evaluator());
}

template <Binary::Kind Kind>
Term qlinear_binary(Call& call) {
  const Term first = real_input(call, 0);
  return quantized_as(call, first.apply(Kind, real_input(call, 3)), 6);
}

// Lowers an operator that is `Function` of one quantized input.
template <Term (*Function)(Call&, Term)>
Term qlinear(Call& call) {
  return quantized_as(call, Function(call, real_input(call, 0)), 3);
}

template <Term (*Function)(Call&, Term)>
Term in_either_layout(Call& call, Term x) {
  if (!call.flag("channels_last")) return Function(call, x);
  return Function(call, x.move_axis(-1, 1)).move_axis(1, -1);
}

Term sigmoid_of(Call& /*call*/, Term x) { return x.apply(Unary::Kind::Sigmoid); }

Term leaky_relu_of(Call& call, Term x) {
  return x.apply(Unary{Unary::Kind::LeakyRelu, call.real("alpha", 0.01F)});
}

Term softmax_of(Call& call, Term x) {
  return softmax_in_opset(x, call.integer("axis", -1), call.integer("opset"));
}

Term global_average_of(Call& /*call*/, Term x) {
  return adaptive_pool(x, Pool::Kind::Average, Shape(x.axes_from(2).size(), 1));
}

// The sum over each of `windows`, divided by the whole kernel's size, as a depthwise layer of ones.
Term box_filter(Call& call, Term x, const Shape& kernel, const Window& windows) {
  Shape shape = kernel;
  shape.insert(shape.begin(), {x.size(1), 1});
  // Requantizing rounds twice, which shows unless the sums are much larger than the results.
  constexpr double kStoredOne = 64;
  const Term ones = call.emitter().scalar(kStoredOne, DType::Int8).broadcast(shape);
  const Term share = x.scalar(1 / (kStoredOne * static_cast<double>(element_count(kernel))));
  return convolve(x, dequantize(ones, {share}, call.evaluator()), std::nullopt, windows, x.size(1));
}

// An int8 pool rounds in its input's steps, which are coarser than this operator's result has. So a
// box filter does the work, and windows that leave out padding are then scaled up to make up for
// it.
Term average_of(Call& call, Term x) {
  const Pool op = pool_as_told(call, x, Pool::Kind::Average);
  const bool ceil_mode = call.flag("ceil_mode");
  const bool counts_padding = call.flag("count_include_pad");
  const Term pooled = pool(x, op, {ceil_mode, counts_padding, counts_padding});

  Window windows = op.window;
  for (int i = 0; i < std::ssize(windows); ++i) {
    WindowAxis& axis = windows[i];
    const std::int64_t end = (pooled.size(i + 2) - 1) * axis.stride + op.kernel[i];
    axis.pad_after = std::max<std::int64_t>(end - axis.pad_before - x.size(i + 2), 0);
    if (axis.pad_before < 0) return pooled;
  }
  const Term filtered = box_filter(call, x, op.kernel, windows);
  if (counts_padding || std::ranges::none_of(windows, &WindowAxis::is_padded)) return filtered;

  Shape plane = x.shape();
  plane[0] = plane[1] = 1;
  const Term factors =
      x.scalar(1) / pool(x.scalar(1).broadcast(plane), op, {ceil_mode, true, true});
  const auto largest_of = [&](Term known) {
    const Term largest = known.reduce(Reduce::Kind::Max, known.axes_from(0));
    return call.evaluator().get(largest.value(), "scales").to_floats().front();
  };
  // Large factors magnify the filter's rounding, and a pool is as good if the steps are no finer.
  constexpr float kLargestPoolFactor = 4.5F;
  const float magnified = largest_of(factors);
  if (magnified > kLargestPoolFactor || largest_of(call.input(1) / call.input(3)) <= 1)
    return pooled;

  const auto rounded = [&](Term real, const QuantizationTerms& parameters, DType dtype) {
    const Term stored = quantize(real, parameters, dtype, range_of(dtype), call.evaluator());
    return dequantize(stored, parameters, call.evaluator());
  };
  const Term sums = rounded(filtered, parameters_at(call, 3, 0), call.quantized_input(0).dtype());
  // A whole number of steps makes the factor 1 exact, which most windows have.
  const Term step = x.scalar(1 / std::floor(UINT8_MAX / magnified));
  return sums * rounded(factors, {step}, DType::UInt8);
}

Term qlinear_concat(Call& call) {
  constexpr size_t kFirstPart = 2;
  Terms parts;
  for (size_t index = kFirstPart; call.has_input(index); index += 3) {
    parts.push_back(real_input(call, index));
  }
  return quantized_as(call, concat(parts, call.integer("axis")), 0, kFirstPart);
}

Term qlinear_where(Call& call) {
  const Term chosen = real_input(call, 1);
  return quantized_as(call, where(call.input(0), chosen, real_input(call, 4)), 7, 1);
}

Term quantized_gemm(Call& call) {
  const Term a = real_input(call, 0);
  const bool is_transposed = call.flag("transB");
  QuantizationTerms of_weights = parameters_at(call, 4, is_transposed ? 0 : 1);
  of_weights.scale = of_weights.scale * call.real("alpha", 1);
  const Term b = dequantize(call.quantized_input(3), of_weights, call.evaluator());

  std::optional<Term> bias = call.optional_input(6);
  if (bias) {
    const Term scale = call.input(1) * of_weights.scale;
    const Term each = bias->broadcast(broadcast_shapes(bias->shape(), scale.shape()));
    bias = dequantize(each, {.scale = scale, .axis = -1}, call.evaluator());
  }
  const Term result = linear(call.flag("transA") ? a.swap_axes(0, 1) : a,
                             is_transposed ? b : b.swap_axes(0, 1), bias);
  return call.has_input(7) ? quantized_as(call, result, 7) : result;
}

constexpr auto kQLinearOperators = std::to_array<OnnxOperator>({
    {"com.microsoft.QGemm", quantized_gemm},
    {"com.microsoft.QLinearAdd", qlinear_binary<Binary::Kind::Add>},
    {"com.microsoft.QLinearAveragePool", qlinear<in_either_layout<average_of>>},
    {"com.microsoft.QLinearConcat", qlinear_concat},
    {"com.microsoft.QLinearGlobalAveragePool", qlinear<in_either_layout<global_average_of>>},
    {"com.microsoft.QLinearLeakyRelu", qlinear<leaky_relu_of>},
    {"com.microsoft.QLinearMul", qlinear_binary<Binary::Kind::Mul>},
    {"com.microsoft.QLinearSigmoid", qlinear<sigmoid_of>},
    {"com.microsoft.QLinearSoftmax", qlinear<softmax_of>},
    {"com.microsoft.QLinearWhere", qlinear_where},
});

}  // namespace

OnnxFamily qlinear_operators() { return kQLinearOperators; }

}  // namespace strop::formats::onnx
