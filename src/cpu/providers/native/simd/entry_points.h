#pragma once

// What `Routines` points to, in the namespace of the instruction set that is being compiled.

#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

std::int64_t spin_floats(std::int64_t rounds);
std::int64_t spin_int8(std::int64_t rounds);
std::span<const GemmMicrokernel> gemm_microkernels();
void finish_products(const GemmCall& call, int first_row, int rows, const float* sums, int stride);
void dot_products(const DotCall& call);
void split_planes(const SplitPlanesCall& call);
void depthwise(const DepthwiseCall& call);
void winograd_input(const WinogradInputCall& call);
void winograd_output(const WinogradOutputCall& call);
void weighted_sum(const WeightedSumCall& call);
void map(const MapCall& call);
void binary(const BinaryCall& call);
void fill_where(const FillCall& call);
void pool(const PoolCall& call);
void reduce_rows(const RowsCall& call);
void softmax(const RowsCall& call);
void layer_norm(const LayerNormCall& call);
void transpose(const TransposeCall& call);
void copy_rows(const CopyRowsCall& call);
void transpose_narrow(const NarrowTransposeCall& call);
void join_colour_bytes(const ColourBytesCall& call);
void fft_pass(const FftPassCall& call);
void banded_row(const BandedCall& call);
void fill_patch(const PatchCall& call);
std::span<const Int8Microkernel> int8_microkernels();
void finish_sums(const Int8TileCall& call, const Int8Panel& panel,
                 std::span<const TilePixel> pixels, const std::int32_t* sums);
void transform_square_inputs(const SquareInputsCall& call);
void multiply_squares(const SquareProductsCall& call);
void add_linearly(const LinearSumCall& call);
void look_up_bytes(const LookupCall& call);
void int8_binary(const Int8BinaryCall& call);
void int8_pool(const Int8PoolCall& call);
std::int64_t int8_exponentials(const ExponentialsCall& call);
void int8_probabilities(const ProbabilitiesCall& call);
void int8_layer_norm(const Int8LayerNormCall& call);
void int8_resize(const Int8ResizeCall& call);
void quantize(const ConversionCall& call);
void dequantize(const ConversionCall& call);

#if HWY_TARGET != HWY_SSE4
std::int64_t spin_byte_products(std::int64_t rounds);
void run_depthwise_rows(const Int8TileCall& call);
#endif

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
void multiply_squares_fused(const SquareProductsCall& call);
#endif

#if HWY_TARGET == HWY_AVX3
void look_up_by_permuting(const LookupCall& call);
void narrow_to_bfloat16(const ConvertCall& call);
#endif

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
