// Where a kernel lacks an element type, another type that holds the same numbers carries them.

#include <algorithm>
#include <numeric>

#include "formats/tflite/legalize/interval.h"
#include "formats/tflite/legalize/rewrite.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduce.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr std::int32_t kUInt8Offset = 128;

bool converts(const Node& node) {
  return node.effect() == Effect::Casts || node.effect() == Effect::Converts;
}

/// Whether `carrier` holds all that the node can take and give.
bool can_carry(DType carrier, const Node& node) {
  const auto fits = [&](const Value* value) {
    return integers_in(carrier).contains(interval_of(*value));
  };
  return std::ranges::all_of(data_inputs(node), fits) && fits(&node.output());
}

/// The int8 scale under which a uint8 value, less 128, stands for the same real number.
Quantization signed_twin(const TensorType& uint8) {
  return Quantization::per_tensor(uint8.quantization->scale(),
                                  uint8.quantization->zero_point() - kUInt8Offset);
}

Value& as_int8(const Rewrite& rewrite, Value& x) {
  if (x.dtype() != DType::UInt8 || !x.type().is_quantized()) return x;
  return rewrite.builder.add(Quantize{DType::Int8}, {&x}, signed_twin(x.type()));
}

Value& uint8_as_floats(const Rewrite& rewrite, Value& x) {
  return rewrite.builder.add(Dequantize{}, {&rewrite.relabeled(x, Quantization::per_tensor(1, 0))});
}

/// The low eight bits of `x`. Only QUANTIZE gives uint8 in TFLite Micro, by adding 128 to int8.
Value& wrapped_to_uint8(const Rewrite& rewrite, Value& x) {
  const Term centered = rewrite.term(x).apply(Cast{DType::Int32}) - kUInt8Offset;
  Value& bytes = rewrite.builder.add(Cast{DType::Int8}, {&centered.value()},
                                     Quantization::per_tensor(1, -kUInt8Offset));
  return rewrite.builder.add(Quantize{DType::UInt8}, {&bytes}, Quantization::per_tensor(1, 0));
}

/// A product of matrices, as [...,M,1,K] times [...,1,N,K] added up along K.
Value& sums_of_products(const Rewrite& rewrite) {
  const Builder& builder = rewrite.builder;
  const auto with_axis = [&](Value& x, int from_end) -> Value& {
    Shape shape = x.shape();
    shape.insert(shape.end() - from_end, 1);
    return builder.reshape(x, shape);
  };
  Value* columns = &rewrite.input(1);
  if (rewrite.node.is<MatMul>()) {
    Axes order(columns->rank());
    std::iota(order.begin(), order.end(), 0);
    if (!rewrite.node.as<MatMul>().transpose_rhs) std::swap(order.back(), order.end()[-2]);
    columns = &with_axis(builder.transpose(*columns, order), 2);
  }
  const Term products = rewrite.term(with_axis(rewrite.input(), 1)) * rewrite.term(*columns);
  const Term sums = products.reduce(Reduce::Kind::Sum, {products.rank() - 1}, false);
  Value* bias = rewrite.node.optional_input(2);
  return (bias != nullptr ? sums + rewrite.term(*bias) : sums).value();
}

/// What an earlier cast started from, if that cast changed no number.
Value* before_lossless_cast(const Value& value) {
  const Node* cast = value.producer();
  if (cast == nullptr || !cast->is<Cast>()) return nullptr;
  Value& original = cast->input(0);
  // A float may have a fraction, and `legalize_cast` would put uint8's own cast back.
  if (original.type().is_real() || original.dtype() == DType::UInt8) return nullptr;
  return integers_in(value.dtype()).contains(interval_of(original)) ? &original : nullptr;
}

}  // namespace

Value& Rewrite::through_int8(const Op& op) const {
  std::vector<Value*> operands;
  for (Value* each : node.inputs()) operands.push_back(&as_int8(*this, *each));
  if (output().dtype != DType::UInt8) return builder.add(op, operands, output().quantization);
  Value& result = builder.add(op, operands, signed_twin(output()));
  return builder.add(Quantize{DType::UInt8}, {&result}, output().quantization);
}

Value* narrow_int64(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  const TensorType& data = data_inputs(node).front()->type();
  if (data.dtype != DType::Int64 || data.is_quantized() || converts(node)) return nullptr;
  // `legalize_rank` would put such a reshape around each of the casts again.
  if (node.is<Reshape>() && std::max(data.rank(), rewrite.output().rank()) > kMaxPlainRank) {
    return nullptr;
  }
  return can_carry(DType::Int32, node) ? &rewrite.carried_in(DType::Int32) : nullptr;
}

Value* legalize_element_type(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  const std::optional<fb::Builtin> builtin = builtin_for(node);
  if (!builtin || converts(node) || runtimes_for(node) == Runtimes::Both) return nullptr;
  const TensorType& data = data_inputs(node).front()->type();
  if (data.is_real()) return nullptr;
  const bool is_exact_in_any_type =
      only_selects(node) || node.is<NarrowArgReduce>() || builtin == fb::Builtin::MAX_POOL_2D;
  if (data.is_quantized()) {
    if (data.dtype == DType::UInt8) return &rewrite.through_int8(node.op());
    if (runtimes_for(node) == Runtimes::LiteRt) return nullptr;
    return is_exact_in_any_type ? &rewrite.through_floats() : &rewrite.approximated_in_floats();
  }

  // Arithmetic on a narrow type wraps, which a cast from int32 does too, and one from float not.
  if (bits_of(data.dtype) < bits_of(DType::Int32) && !is_exact_in_any_type) {
    return &rewrite.carried_in(DType::Int32);
  }
  for (const DType carrier : {DType::Int8, DType::Int32, DType::Float32}) {
    if (runtimes_for(*builtin, {carrier}) == Runtimes::Both && can_carry(carrier, node)) {
      return &rewrite.carried_in(carrier);
    }
  }
  return node.is<MatMul>() || node.is<FullyConnected>() ? &sums_of_products(rewrite) : nullptr;
}

Value* legalize_cast(const Rewrite& rewrite) {
  Value& x = rewrite.input();
  const TensorType& output = rewrite.output();
  if (x.type() == output) return &x;
  if (builtin_for(rewrite.node) == fb::Builtin::RESHAPE) {
    // XNNPACK rejects a RESHAPE between two scales.
    if (!x.type().is_quantized() || !output.is_quantized()) return nullptr;
    return &rewrite.relabeled(rewrite.relabeled(x, std::nullopt), output.quantization);
  }
  if (Value* original = before_lossless_cast(x))
    return &rewrite.with_data(rewrite.node.op(), *original);
  if (x.dtype() == DType::UInt8) {
    const Term reals = rewrite.term(uint8_as_floats(rewrite, x));
    const Term numbers = output.dtype == DType::Int8 ? reals.cast(DType::Int32) : reals;
    return &rewrite.with_data(rewrite.node.op(), numbers.value());
  }
  if (output.dtype != DType::UInt8) return nullptr;
  return &rewrite.relabeled(wrapped_to_uint8(rewrite, x), output.quantization);
}

// TFLite Micro quantizes uint8 only from and to int8.
Value* legalize_quantize(const Rewrite& rewrite) {
  const TensorType& from = rewrite.input().type();
  const TensorType& to = rewrite.output();
  if (from.dtype == DType::Int16 && to.dtype == DType::Int32) return nullptr;
  require(bits_of(to.dtype) <= bits_of(DType::Int16),
          "TFLite cannot quantize to {}. Quantize the model to int8 or int16", name_of(to.dtype));
  if (from.is_quantized() && bits_of(from.dtype) > bits_of(DType::Int16)) {
    return &rewrite.approximated_in_floats();
  }
  if (from.dtype != DType::UInt8 && to.dtype != DType::UInt8) return nullptr;
  if (from.dtype == DType::Int8 || to.dtype == DType::Int8) return nullptr;
  return &rewrite.through_int8(Quantize{to.dtype == DType::UInt8 ? DType::Int8 : to.dtype});
}

Value* legalize_dequantize(const Rewrite& rewrite) {
  const Quantization& quantization = rewrite.input().quantization();
  // LiteRT takes int16 only without a zero point.
  const bool is_offset = rewrite.input().dtype() == DType::Int16 && quantization.zero_point() != 0;
  if (runtimes_for(rewrite.node) == Runtimes::Both && !is_offset) return nullptr;
  const Term steps = rewrite.operand().cast(DType::Float32) - quantization.zero_point();
  return &(steps * quantization.scale()).value();
}

// TFLite Micro's SELECT_V2 lacks int32. Of the two products, one is zero.
Value* legalize_select(const Rewrite& rewrite) {
  if (rewrite.output().dtype != DType::Int32 || rewrite.output().is_quantized()) return nullptr;
  if (can_carry(DType::Float32, rewrite.node)) return nullptr;
  const Term holds = rewrite.operand(0).cast(DType::Int32);
  const Term fails = rewrite.operand(0).apply(Unary::Kind::Not).cast(DType::Int32);
  const Term chosen = rewrite.operand(1) * holds;
  return &(chosen + rewrite.operand(2) * fails).value();
}

}  // namespace strop::formats::tflite
