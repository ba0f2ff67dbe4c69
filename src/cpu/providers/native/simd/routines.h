#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "cpu/providers/native/simd/gemm.h"
#include "cpu/providers/native/simd/int8_layer.h"

namespace strop::cpu::native {

struct BandedCall;
struct BinaryCall;
struct ColourBytesCall;
struct ConversionCall;
struct CopyRowsCall;
struct DepthwiseCall;
struct DotCall;
struct ExponentialsCall;
struct FftPassCall;
struct FillCall;
struct Int8BinaryCall;
struct Int8LayerNormCall;
struct Int8PoolCall;
struct Int8ResizeCall;
struct LayerNormCall;
struct LinearSumCall;
struct LookupCall;
struct MapCall;
struct NarrowTransposeCall;
struct PoolCall;
struct ProbabilitiesCall;
struct RowsCall;
struct SplitPlanesCall;
struct SquareInputsCall;
struct SquareProductsCall;
struct TransposeCall;
struct WeightedSumCall;
struct WinogradInputCall;
struct WinogradOutputCall;

/// The entry points of simd/, which is compiled once for each instruction set. They know nothing of
/// graphs or threads. Each may read up to a vector past its inputs, and writes only its outputs.
struct Routines {
  int lanes;      ///< Floats in a vector.
  int registers;  ///< Vector registers.
  Features features;

  /// These multiply in registers for `rounds`, and return how many multiply-adds that was.
  std::int64_t (*spin_floats)(std::int64_t rounds);
  std::int64_t (*spin_int8)(std::int64_t rounds);

  std::span<const GemmMicrokernel> gemm_microkernels;  ///< Also those that need other features.
  FinishProducts finish_products;
  void (*dot_products)(const DotCall&);
  void (*split_planes)(const SplitPlanesCall&);
  void (*depthwise)(const DepthwiseCall&);
  void (*winograd_input)(const WinogradInputCall&);
  void (*winograd_output)(const WinogradOutputCall&);
  void (*weighted_sum)(const WeightedSumCall&);
  void (*map)(const MapCall&);
  void (*binary)(const BinaryCall&);
  void (*fill_where)(const FillCall&);
  void (*pool)(const PoolCall&);
  void (*reduce_rows)(const RowsCall&);
  void (*softmax)(const RowsCall&);
  void (*layer_norm)(const LayerNormCall&);
  void (*transpose)(const TransposeCall&);
  void (*copy_rows)(const CopyRowsCall&);
  void (*transpose_narrow)(const NarrowTransposeCall&);
  void (*join_colour_bytes)(const ColourBytesCall&);
  void (*fft_pass)(const FftPassCall&);
  void (*banded_row)(const BandedCall&);

  void (*fill_patch)(const PatchCall&);
  std::span<const Int8Microkernel> int8_microkernels;  ///< Also those that need other features.
  FinishSums finish_sums;
  void (*transform_square_inputs)(const SquareInputsCall&);
  void (*multiply_squares)(const SquareProductsCall&);
  void (*add_linearly)(const LinearSumCall&);
  void (*look_up)(const LookupCall&);
  void (*int8_binary)(const Int8BinaryCall&);
  void (*int8_pool)(const Int8PoolCall&);
  std::int64_t (*int8_exponentials)(const ExponentialsCall&);
  void (*int8_probabilities)(const ProbabilitiesCall&);
  void (*int8_layer_norm)(const Int8LayerNormCall&);
  void (*int8_resize)(const Int8ResizeCall&);
  void (*quantize)(const ConversionCall&);
  void (*dequantize)(const ConversionCall&);

  bool has(GemmMethod method) const {
    return std::ranges::any_of(gemm_microkernels, [&](const GemmMicrokernel& row) {
      return row.method == method && has_all(features, row.needs);
    });
  }
};

}  // namespace strop::cpu::native
