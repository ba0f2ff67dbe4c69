#include "formats/tflite/builtin.h"

#include <algorithm>

#include "formats/tflite/correspondence.h"
#include "formats/tflite/detector.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"

namespace strop::formats::tflite {
namespace {

using fb::Builtin;

std::optional<Builtin> function_builtin(const Unary& op) {
  switch (op.kind) {
    case Unary::Kind::LeakyRelu: return Builtin::LEAKY_RELU;
    case Unary::Kind::Gelu:
    case Unary::Kind::GeluTanh: return Builtin::GELU;
    case Unary::Kind::Elu: return Builtin::ELU;
    default: return theirs_for(kUnaryOperators, op.kind);
  }
}

std::optional<Builtin> reduction_builtin(const Reduce& op, DType dtype) {
  if (dtype == DType::Bool && op.kind == Reduce::Kind::Min) return Builtin::REDUCE_ALL;
  return theirs_for(kReductions, op.kind);
}

Builtin convolution_builtin(const Node& node) {
  const Value& weights = node.input(1);
  const bool is_depthwise = node.as<Conv>().groups > 1 && weights.shape()[3] == 1;
  return is_depthwise && weights.constant() != nullptr ? Builtin::DEPTHWISE_CONV_2D
                                                       : Builtin::CONV_2D;
}

Builtin slice_builtin(const Slice& op) {
  const auto skips = [](const Slice::Range& range) { return range.size > 1 && range.step != 1; };
  return std::ranges::any_of(op.ranges, skips) ? Builtin::STRIDED_SLICE : Builtin::SLICE;
}

Builtin pad_builtin(const Pad& op) {
  if (op.mode != Pad::Mode::Constant) return Builtin::MIRROR_PAD;
  return op.value == 0 ? Builtin::PAD : Builtin::PADV2;
}

// TFLite Micro's CAST lacks uint8. A RESHAPE gives uint8 a scale, or takes it away, just as well.
Builtin cast_builtin(const Node& node) {
  const bool relabels =
      node.input(0).dtype() == DType::UInt8 && node.output().dtype() == DType::UInt8;
  return relabels ? Builtin::RESHAPE : Builtin::CAST;
}

}  // namespace

std::optional<Builtin> builtin_for(const Node& node) {
  if (const auto* op = node.get_if<Unary>()) return function_builtin(*op);
  if (const auto* op = node.get_if<Binary>()) return theirs_for(kBinaryOperators, op->kind);
  if (const auto* op = node.get_if<Clamp>()) return theirs_for(kClamps, op->bounds);
  if (const auto* op = node.get_if<Reduce>()) return reduction_builtin(*op, node.output().dtype());
  if (const auto* op = node.get_if<Slice>()) return slice_builtin(*op);
  if (const auto* op = node.get_if<Pad>()) return pad_builtin(*op);
  if (const auto* op = node.get_if<Softmax>())
    return op->log ? Builtin::LOG_SOFTMAX : Builtin::SOFTMAX;
  if (const auto* op = node.get_if<Pool>()) {
    return op->kind == Pool::Kind::Max ? Builtin::MAX_POOL_2D : Builtin::AVERAGE_POOL_2D;
  }
  if (const auto* op = node.get_if<NarrowArgReduce>()) {
    return op->search.kind == ArgReduce::Kind::Max ? Builtin::ARG_MAX : Builtin::ARG_MIN;
  }
  if (node.is<Broadcast>()) return Builtin::BROADCAST_TO;
  if (node.is<Cast>()) return cast_builtin(node);
  if (node.is<Concat>()) return Builtin::CONCATENATION;
  if (node.is<Conv>()) return convolution_builtin(node);
  if (node.is<ConvTranspose>()) return Builtin::TRANSPOSE_CONV;
  if (node.is<Dequantize>()) return Builtin::DEQUANTIZE;
  if (node.is<Detect>()) return Builtin::CUSTOM;
  if (node.is<FullyConnected>()) return Builtin::FULLY_CONNECTED;
  if (node.is<Gather>()) return Builtin::GATHER;
  if (node.is<MatMul>()) return Builtin::BATCH_MATMUL;
  if (node.is<Quantize>()) return Builtin::QUANTIZE;
  if (node.is<Reshape>()) return Builtin::RESHAPE;
  if (node.is<Resize>()) return Builtin::RESIZE_BILINEAR;
  if (node.is<Select>()) return Builtin::SELECT_V2;
  if (node.is<SuppressionOfOneClass>()) return Builtin::NON_MAX_SUPPRESSION_V4;
  if (node.is<TopKWithElements>()) return Builtin::TOPK_V2;
  if (node.is<Transpose>()) return Builtin::TRANSPOSE;
  return std::nullopt;
}

Runtimes runtimes_for(const Node& node) {
  const std::optional<Builtin> builtin = builtin_for(node);
  if (!builtin) return Runtimes::None;
  const Runtimes for_data = runtimes_for(*builtin, data_inputs(node).front()->type());
  const bool requantizes_to_int32 = node.is<Quantize>() && node.input(0).dtype() == DType::Int16 &&
                                    node.output().dtype() == DType::Int32;
  if (requantizes_to_int32 || (!node.is<Cast>() && !node.is<Quantize>())) return for_data;
  return std::min(for_data, runtimes_for(*builtin, node.output().type()));
}

}  // namespace strop::formats::tflite
