#include "formats/tflite/kernels.h"

#include <algorithm>
#include <array>

namespace strop::formats::tflite {
namespace {

/// A set of element types. An integer with a scale is another type than a plain one, since many
/// kernels take a missing scale for zero, and then abort or give nonsense.
using Elements = unsigned;

constexpr Elements kFloat = 1U << 0U;
constexpr Elements kScaled8 = 1U << 1U;
constexpr Elements kScaledU8 = 1U << 2U;
constexpr Elements kScaled16 = 1U << 3U;
constexpr Elements kInt8 = 1U << 4U;
constexpr Elements kUInt8 = 1U << 5U;
constexpr Elements kInt16 = 1U << 6U;
constexpr Elements kInt32 = 1U << 7U;
constexpr Elements kInt64 = 1U << 8U;
constexpr Elements kBool = 1U << 9U;

constexpr Elements kReals = kFloat | kScaled8 | kScaled16;
constexpr Elements kSigned = kReals | kInt8 | kInt16 | kInt32;
constexpr Elements kAny = kSigned | kScaledU8 | kUInt8 | kInt64 | kBool;

Elements element_of(const TensorType& type) {
  switch (type.dtype) {
    case DType::Int8: return type.is_quantized() ? kScaled8 : kInt8;
    case DType::UInt8: return type.is_quantized() ? kScaledU8 : kUInt8;
    case DType::Int16: return type.is_quantized() ? kScaled16 : kInt16;
    case DType::Int32: return kInt32;
    case DType::Int64: return kInt64;
    case DType::Bool: return kBool;
    case DType::Float32: break;
  }
  return kFloat;
}

struct KernelRow {
  fb::Builtin builtin;
  Elements in_both;
  Elements only_in_litert = 0;  ///< Left out where legalizing has a way that runs in both.
};

constexpr auto kKernels = std::to_array<KernelRow>({
    // Layers.
    {fb::Builtin::AVERAGE_POOL_2D, kReals},
    {fb::Builtin::BATCH_MATMUL, kReals},
    {fb::Builtin::CONV_2D, kReals},
    {fb::Builtin::DEPTHWISE_CONV_2D, kReals},
    {fb::Builtin::FULLY_CONNECTED, kReals},
    {fb::Builtin::LOG_SOFTMAX, kFloat | kScaled8},
    {fb::Builtin::MAX_POOL_2D, kReals},
    {fb::Builtin::RESIZE_BILINEAR, kFloat | kScaled8},
    {fb::Builtin::SOFTMAX, kReals},
    {fb::Builtin::SVDF, kFloat | kScaled8},
    {fb::Builtin::TRANSPOSE_CONV, kReals},
    // Functions of one element. The int8 ones that only LiteRT has are written for NPUs.
    {fb::Builtin::ABS, kReals},
    {fb::Builtin::CEIL, kFloat},
    {fb::Builtin::COS, kFloat},
    {fb::Builtin::ELU, kFloat | kScaled8},
    {fb::Builtin::EXP, kFloat, kScaled8},
    {fb::Builtin::FLOOR, kFloat},
    {fb::Builtin::GELU, 0, kScaled8},
    {fb::Builtin::HARD_SWISH, kFloat | kScaled8},
    {fb::Builtin::LEAKY_RELU, kReals},
    {fb::Builtin::LOG, kFloat, kScaled8},
    {fb::Builtin::LOGICAL_NOT, kBool},
    {fb::Builtin::LOGISTIC, kReals},
    {fb::Builtin::NEG, kFloat},
    {fb::Builtin::RELU, kReals},
    {fb::Builtin::RELU6, kReals},
    {fb::Builtin::ROUND, kFloat},
    {fb::Builtin::RSQRT, kFloat | kScaled8},
    {fb::Builtin::SIN, kFloat},
    {fb::Builtin::SQRT, kFloat},
    {fb::Builtin::SQUARE, kFloat},
    {fb::Builtin::TANH, kReals},
    // Functions of two.
    {fb::Builtin::ADD, kReals | kInt32, kInt64},
    {fb::Builtin::DIV, kFloat | kInt32},
    {fb::Builtin::EQUAL, kFloat | kInt32 | kInt64 | kBool},
    {fb::Builtin::FLOOR_MOD, kFloat, kInt64},
    {fb::Builtin::GREATER, kFloat | kInt32 | kInt64},
    {fb::Builtin::GREATER_EQUAL, kFloat | kInt32 | kInt64},
    {fb::Builtin::LESS, kFloat | kInt32 | kInt64},
    {fb::Builtin::LESS_EQUAL, kFloat | kInt32 | kInt64},
    {fb::Builtin::LOGICAL_AND, kBool},
    {fb::Builtin::LOGICAL_OR, kBool},
    {fb::Builtin::MAXIMUM, kSigned | kInt64},
    {fb::Builtin::MINIMUM, kSigned | kInt64},
    {fb::Builtin::MUL, kReals | kInt32, kInt64},
    {fb::Builtin::NOT_EQUAL, kFloat | kInt32 | kInt64 | kBool},
    {fb::Builtin::POW, 0, kFloat | kInt32},
    {fb::Builtin::PRELU, kFloat | kScaled8},
    {fb::Builtin::SQUARED_DIFFERENCE, kFloat | kScaled8 | kInt32},
    {fb::Builtin::SUB, kReals | kInt32, kInt64},
    // Reductions.
    {fb::Builtin::ARG_MAX, kFloat | kScaled8 | kInt8, kInt32},
    {fb::Builtin::ARG_MIN, kFloat | kScaled8 | kInt8, kInt32},
    {fb::Builtin::MEAN, kReals, kInt64},
    {fb::Builtin::REDUCE_ALL, kBool},
    {fb::Builtin::REDUCE_MAX, kFloat | kScaled8, kInt32 | kInt64},
    {fb::Builtin::REDUCE_MIN, kFloat | kScaled8, kInt32 | kInt64},
    {fb::Builtin::SUM, kReals, kInt32 | kInt64},
    // Selection by rank. The only custom operator that a node stands for is the detector.
    {fb::Builtin::CUSTOM, kFloat},
    {fb::Builtin::NON_MAX_SUPPRESSION_V4, 0, kFloat},
    {fb::Builtin::TOPK_V2, 0, kFloat | kScaled8 | kInt32 | kInt64},
    // Movement.
    {fb::Builtin::BROADCAST_TO, kAny},
    {fb::Builtin::CONCATENATION, kSigned | kInt64 | kBool},
    {fb::Builtin::GATHER, kFloat | kScaled8 | kInt8, kInt32 | kInt64},
    {fb::Builtin::MIRROR_PAD, kFloat | kScaled8 | kInt8, kInt32 | kInt64},
    {fb::Builtin::PAD, kSigned, kInt64},
    {fb::Builtin::PADV2, kSigned, kInt64},
    {fb::Builtin::RESHAPE, kAny},
    {fb::Builtin::SELECT_V2, kReals | kInt8 | kInt16, kInt64},
    {fb::Builtin::SLICE, kSigned | kBool, kInt64},
    {fb::Builtin::STRIDED_SLICE, kSigned | kBool, kInt64},
    {fb::Builtin::TRANSPOSE, kReals | kInt8 | kInt16, kInt32 | kInt64},
    // Conversions.
    {fb::Builtin::CAST, kSigned | kBool, kInt64},
    {fb::Builtin::DEQUANTIZE, kReals | kScaledU8},
    {fb::Builtin::QUANTIZE, kReals | kScaledU8},
});

constexpr std::array kInPlace = {fb::Builtin::ADD,     fb::Builtin::DIV,     fb::Builtin::MUL,
                                 fb::Builtin::RESHAPE, fb::Builtin::SOFTMAX, fb::Builtin::SUB};

}  // namespace

Runtimes runtimes_for(fb::Builtin builtin, const TensorType& data) {
  const auto* row = std::ranges::find(kKernels, builtin, &KernelRow::builtin);
  if (row == kKernels.end()) return Runtimes::None;
  if ((row->in_both & element_of(data)) != 0) return Runtimes::Both;
  return (row->only_in_litert & element_of(data)) != 0 ? Runtimes::LiteRt : Runtimes::None;
}

bool works_in_place(fb::Builtin builtin) { return std::ranges::count(kInPlace, builtin) > 0; }

}  // namespace strop::formats::tflite
