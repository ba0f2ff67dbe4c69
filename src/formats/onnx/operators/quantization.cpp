#include "formats/onnx/operators/quantization.h"

#include "formats/lowering/products.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

Term quantize_result(Call& call, Term x, const QuantizationTerms& parameters) {
  DType dtype = parameters.zero_point ? parameters.zero_point->dtype() : DType::UInt8;
  if (const std::int64_t code = call.integer("output_dtype", 0)) {
    dtype = element_type(code).at_run_time();
  }
  if (dtype == DType::Float32) refuse("quantizing to floats is not supported");
  return quantize(x, parameters, dtype, range_of(dtype), call.evaluator());
}

Term quantize_linear(Call& call) {
  call.ignore({"saturate"});  // This is for 8-bit floats.
  call.expect("block_size", 0);
  const Term x = call.input().cast(DType::Float32);
  return quantize_result(call, x, parameters_at(call, 1, call.integer("axis", 1)));
}

Term dequantize_linear(Call& call) {
  call.expect("block_size", 0);
  if (const std::int64_t code = call.integer("output_dtype", 0)) element_type(code).at_run_time();
  return dequantized_input(call, 0, call.integer("axis", 1));
}

Term quantized_convolution(Call& call) {
  std::optional<Term> bias;
  if (call.has_input(8)) {
    bias = dequantize(call.input(8), {call.input(1) * call.input(4)}, call.evaluator());
  }
  const Term data = dequantized_input(call, 0, 1);
  const Term result = convolve_as_told(call, data, dequantized_input(call, 3, 0), bias);
  return quantize_result(call, result, parameters_at(call, 6, 1));
}

Term quantized_product(Call& call) {
  const Term rows = dequantized_input(call, 0, -2);
  const Term result = matmul(rows, dequantized_input(call, 3, -1));
  return quantize_result(call, result, parameters_at(call, 6, -2));
}

// The uint8 elements, their scale and their zero point.
Terms quantized_by_range(Call& call, Term x) {
  constexpr float kSteps = 255;
  const auto extreme = [&](Reduce::Kind kind) { return x.reduce(kind, x.axes_from(0), false); };
  const Term low = extreme(Reduce::Kind::Min).apply(Binary::Kind::Min, x.scalar(0));
  const Term span = extreme(Reduce::Kind::Max).apply(Binary::Kind::Max, x.scalar(0)) - low;
  const Term scale = where(span > 0, span / kSteps, x.scalar(1));
  const Term zero = (-low / scale).apply(Unary::Kind::Round).clamp(0, kSteps).cast(DType::UInt8);
  return {quantize_result(call, x, {scale, zero}), scale, zero};
}

Terms quantize_dynamically(Call& call) { return quantized_by_range(call, call.input()); }

// Their zero points come at run time, so the two integer products are done in floats.
Term centred_input(Call& call, size_t index, std::int64_t axis) {
  return less_zero_point(call.input(index), call.optional_input(index + 2), axis);
}

Term integer_product(Call& call) {
  const Term rows = centred_input(call, 0, -2);
  return matmul(rows, centred_input(call, 1, -1)).cast(DType::Int32);
}

Term integer_convolution(Call& call) {
  const Term data = centred_input(call, 0, 1);
  const Term sums = convolve_as_told(call, data, centred_input(call, 1, 0), std::nullopt);
  return sums.cast(DType::Int32);
}

// The product with the integer matrix that is input 1. The indices say where the rest is.
Term scaled_product(Call& call, Term rows, Term row_scale, size_t scale, size_t zero, size_t bias) {
  const Term columns = less_zero_point(call.input(1), call.optional_input(zero), -1);
  const Term sums = matmul(rows, columns);
  const Term result = sums * (row_scale * call.input(scale));
  return call.has_input(bias) ? result + call.input(bias) : result;
}

Term integer_product_as_float(Call& call) {
  const Term rows = less_zero_point(call.input(0), call.optional_input(4), -2);
  return scaled_product(call, rows, call.input(2), 3, 5, 6);
}

Term dynamic_product(Call& call) {
  const Terms rows = quantized_by_range(call, call.input());
  return scaled_product(call, less_zero_point(rows[0], rows[2], 0), rows[1], 2, 3, 4);
}

constexpr auto kQuantizationOperators = std::to_array<OnnxOperator>({
    {"ConvInteger", integer_convolution},
    {"DequantizeLinear", dequantize_linear},
    {"DynamicQuantizeLinear", quantize_dynamically},
    {"MatMulInteger", integer_product},
    {"QLinearConv", quantized_convolution},
    {"QLinearMatMul", quantized_product},
    {"QuantizeLinear", quantize_linear},
    {"com.microsoft.DequantizeLinear", dequantize_linear},
    {"com.microsoft.DynamicQuantizeMatMul", dynamic_product},
    {"com.microsoft.MatMulIntegerToFloat", integer_product_as_float},
    {"com.microsoft.QuantizeLinear", quantize_linear},
});

}  // namespace

QuantizationTerms parameters_at(Call& call, size_t scale_index, std::int64_t axis) {
  return {call.input(scale_index), call.optional_input(scale_index + 1), axis};
}

Term dequantized_input(Call& call, size_t index, std::int64_t axis) {
  return dequantize(call.quantized_input(index), parameters_at(call, index + 1, axis),
                    call.evaluator());
}

OnnxFamily quantization_operators() { return kQuantizationOperators; }

}  // namespace strop::formats::onnx
