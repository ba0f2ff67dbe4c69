#include "formats/tflite/write/versions.h"

#include <algorithm>
#include <array>

namespace strop::formats::tflite {
namespace {

struct Versions {
  fb::Builtin builtin;
  int int8;
  int int16;
};

// What is not listed took every type that we write from its first version on.
constexpr auto kVersions = std::to_array<Versions>({
    {fb::Builtin::ABS, 2, 4},
    {fb::Builtin::ADD, 2, 3},
    {fb::Builtin::ARG_MAX, 2, 1},
    {fb::Builtin::ARG_MIN, 2, 1},
    {fb::Builtin::AVERAGE_POOL_2D, 2, 3},
    {fb::Builtin::BATCH_MATMUL, 2, 3},
    {fb::Builtin::BROADCAST_TO, 3, 3},
    {fb::Builtin::CONCATENATION, 2, 3},
    {fb::Builtin::CONV_2D, 3, 4},
    {fb::Builtin::DEPTHWISE_CONV_2D, 3, 5},
    {fb::Builtin::DEQUANTIZE, 2, 3},
    {fb::Builtin::EXP, 2, 2},
    {fb::Builtin::FULLY_CONNECTED, 4, 7},
    {fb::Builtin::GATHER, 2, 4},
    {fb::Builtin::GELU, 2, 3},
    {fb::Builtin::LEAKY_RELU, 1, 2},
    {fb::Builtin::LOG, 2, 2},
    {fb::Builtin::LOGISTIC, 2, 3},
    {fb::Builtin::MAXIMUM, 2, 4},
    {fb::Builtin::MAX_POOL_2D, 2, 3},
    {fb::Builtin::MEAN, 2, 3},
    {fb::Builtin::MINIMUM, 2, 4},
    {fb::Builtin::MIRROR_PAD, 2, 3},
    {fb::Builtin::MUL, 3, 4},
    {fb::Builtin::PAD, 2, 3},
    {fb::Builtin::PADV2, 2, 3},
    {fb::Builtin::QUANTIZE, 1, 2},
    {fb::Builtin::REDUCE_MAX, 2, 3},
    {fb::Builtin::REDUCE_MIN, 2, 3},
    {fb::Builtin::RELU, 2, 3},
    {fb::Builtin::RELU6, 2, 3},
    {fb::Builtin::RESIZE_BILINEAR, 2, 4},
    {fb::Builtin::RSQRT, 2, 3},
    {fb::Builtin::SLICE, 2, 4},
    {fb::Builtin::SOFTMAX, 2, 3},
    {fb::Builtin::SQUARED_DIFFERENCE, 2, 1},
    {fb::Builtin::STRIDED_SLICE, 2, 4},
    {fb::Builtin::SUB, 2, 5},
    {fb::Builtin::SUM, 2, 2},
    {fb::Builtin::TANH, 2, 3},
    {fb::Builtin::TRANSPOSE, 2, 5},
    {fb::Builtin::TRANSPOSE_CONV, 2, 3},
});

}  // namespace

int version_for(fb::Builtin builtin, const Node& node) {
  const auto* row = std::ranges::find(kVersions, builtin, &Versions::builtin);
  if (row == kVersions.end()) return 1;
  const DType dtype = node.input(0).dtype();
  if (dtype == DType::Int16 || node.output().dtype() == DType::Int16) return row->int16;
  return dtype == DType::Int8 ? row->int8 : 1;
}

}  // namespace strop::formats::tflite
