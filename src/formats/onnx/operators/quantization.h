#pragma once

// In ONNX's operators and onnxruntime's, a quantized input is followed by its scale and zero point.

#include "formats/lowering/quantization.h"
#include "formats/onnx/call.h"

namespace strop::formats::onnx {

/// `axis` is the one along which several scales run.
QuantizationTerms parameters_at(Call& call, size_t scale_index, std::int64_t axis);
Term dequantized_input(Call& call, size_t index, std::int64_t axis);

}  // namespace strop::formats::onnx
