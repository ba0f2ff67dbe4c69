#include "formats/lowering/quantization.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

QuantizationTerms parameters_of(Call& call) {
  const bool is_plural = call.has("scales");
  return {call.operand(is_plural ? "scales" : "scale", DType::Float32),
          call.optional_operand(is_plural ? "zero_points" : "zero_point", DType::Int32),
          call.integer("axis", 0)};
}

IntegerRange quantized_range(Call& call) {
  return {call.integer("quant_min"), call.integer("quant_max")};
}

Term quantize_tensor(Call& call) {
  return quantize(call.self(), parameters_of(call), call.result_dtype(), quantized_range(call),
                  call.evaluator());
}

Term dequantize_tensor(Call& call) {
  call.ignore({"quant_min", "quant_max", "out_dtype"});
  return dequantize(call.quantized_self(), parameters_of(call), call.evaluator());
}

Term fake_quantize(Call& call) {
  const IntegerRange range = quantized_range(call);
  for (const DType dtype : {DType::Int8, DType::UInt8, DType::Int16}) {
    if (range.min < range_of(dtype).min || range.max > range_of(dtype).max) continue;
    const QuantizationTerms parameters = parameters_of(call);
    const Term stored = quantize(call.self(), parameters, dtype, range, call.evaluator());
    return dequantize(stored, parameters, call.evaluator());
  }
  refuse("it quantizes to more than 16 bits");
}

constexpr auto kQuantizationOperators = std::to_array<AtenOperator>({
    {"fake_quantize_per_channel_affine", fake_quantize},
    {"fake_quantize_per_tensor_affine", fake_quantize},
    {"quantized_decomposed.dequantize_per_channel", dequantize_tensor},
    {"quantized_decomposed.dequantize_per_tensor", dequantize_tensor},
    {"quantized_decomposed.quantize_per_channel", quantize_tensor},
    {"quantized_decomposed.quantize_per_tensor", quantize_tensor},
});

}  // namespace

AtenFamily quantization_operators() { return kQuantizationOperators; }

}  // namespace strop::formats::pt2
