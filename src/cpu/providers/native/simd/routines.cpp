#include "cpu/providers/native/simd/entry_points.h"

namespace strop::cpu::native::HWY_NAMESPACE {

Routines routines_with(Features features) {
  Routines routines = {
      .lanes = kLanes,
      .registers = kRegisters,
      .features = features,
      .spin_floats = spin_floats,
      .spin_int8 = spin_int8,
      .gemm_microkernels = gemm_microkernels(),
      .finish_products = finish_products,
      .dot_products = dot_products,
      .split_planes = split_planes,
      .depthwise = depthwise,
      .winograd_input = winograd_input,
      .winograd_output = winograd_output,
      .weighted_sum = weighted_sum,
      .map = map,
      .binary = binary,
      .fill_where = fill_where,
      .pool = pool,
      .reduce_rows = reduce_rows,
      .softmax = softmax,
      .layer_norm = layer_norm,
      .transpose = transpose,
      .copy_rows = copy_rows,
      .transpose_narrow = transpose_narrow,
      .join_colour_bytes = join_colour_bytes,
      .fft_pass = fft_pass,
      .banded_row = banded_row,
      .fill_patch = fill_patch,
      .int8_microkernels = int8_microkernels(),
      .finish_sums = finish_sums,
      .transform_square_inputs = transform_square_inputs,
      .multiply_squares = multiply_squares,
      .add_linearly = add_linearly,
      .look_up = look_up_bytes,
      .int8_binary = int8_binary,
      .int8_pool = int8_pool,
      .int8_exponentials = int8_exponentials,
      .int8_probabilities = int8_probabilities,
      .int8_layer_norm = int8_layer_norm,
      .int8_resize = int8_resize,
      .quantize = quantize,
      .dequantize = dequantize,
  };
#if HWY_TARGET != HWY_SSE4
  if (has_all(features, kByteProducts)) routines.spin_int8 = spin_byte_products;
#endif
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  if (has_all(features, kByteProducts)) routines.multiply_squares = multiply_squares_fused;
#endif
#if HWY_TARGET == HWY_AVX3
  if (has_all(features, kBytePermutes)) routines.look_up = look_up_by_permuting;
#endif
  return routines;
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
