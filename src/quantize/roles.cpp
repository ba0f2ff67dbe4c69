#include "quantize/roles.h"

#include <algorithm>
#include <limits>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"

namespace strop::quantize {
namespace {

template <typename... Operators>
bool is_one_of(const Node& node) {
  return (node.is<Operators>() || ...);
}

Role role_of_kind(Unary::Kind kind) {
  using enum Unary::Kind;
  switch (kind) {
    case Abs:
    case Neg:
    case Erf:
    case Tanh:
    case Sigmoid:
    case HardSigmoid:
    case HardSwish:
    case Silu:
    case Gelu:
    case GeluTanh:
    case Softplus:
    case LeakyRelu:
    case Elu: return Role::Computes;
    default: return Role::FloatOnly;
  }
}

Role role_of_kind(Binary::Kind kind) {
  using enum Binary::Kind;
  if (kind == Add || kind == Sub || kind == Mul || kind == PRelu) return Role::Computes;
  return kind == Min || kind == Max ? Role::Selects : Role::FloatOnly;
}

Role role_of_kind(Reduce::Kind kind) {
  using enum Reduce::Kind;
  if (kind == Sum || kind == Mean) return Role::Computes;
  return kind == Min || kind == Max ? Role::Selects : Role::FloatOnly;
}

bool holds_floats(const Value* value) { return value->type().is_float(); }

bool is_empty(const Value* value) { return value->type().elements() == 0; }

bool has_channel_scales(const Value& value) {
  return value.type().is_quantized() && value.quantization().is_per_channel();
}

}  // namespace

Role role_of(const Node& node) {
  if (std::ranges::none_of(node.inputs(), holds_floats)) return Role::Untouched;
  if (std::ranges::any_of(node.inputs(), is_empty) || has_channel_scales(node.output())) {
    return Role::FloatOnly;
  }
  if (is_one_of<Conv, ConvTranspose, FullyConnected, MatMul>(node)) return Role::Layer;
  if (is_one_of<Broadcast, Concat, Gather, Reshape, Slice, Transpose>(node)) return Role::Moves;
  if (is_one_of<Clamp, Pad, Select>(node)) return Role::Selects;
  if (is_one_of<ArgReduce, Quantize>(node)) return Role::Reads;
  if (node.is<Resize>()) return Role::Averages;
  if (node.is<LayerNorm>()) return Role::Computes;
  if (const auto* op = node.get_if<Unary>()) return role_of_kind(op->kind);
  if (const auto* op = node.get_if<Binary>()) return role_of_kind(op->kind);
  if (const auto* op = node.get_if<Reduce>()) return role_of_kind(op->kind);
  if (const auto* op = node.get_if<Softmax>()) return op->log ? Role::FloatOnly : Role::Computes;
  if (const auto* op = node.get_if<Pool>()) {
    return op->kind == Pool::Kind::Max ? Role::Selects : Role::Averages;
  }
  return Role::FloatOnly;
}

std::vector<Value*> activations_of(const Node& node) {
  std::vector<Value*> activations;
  for (Value* input : node.inputs()) {
    if (holds_floats(input) && input->constant() == nullptr) activations.push_back(input);
  }
  return activations;
}

std::optional<Quantization> fixed_quantization(const Node& node, DType dtype) {
  const auto* unary = node.get_if<Unary>();
  const bool is_tanh = unary != nullptr && unary->kind == Unary::Kind::Tanh;
  const bool is_sigmoid = unary != nullptr && unary->kind == Unary::Kind::Sigmoid;
  if (!is_tanh && !is_sigmoid && !node.is<Softmax>()) return std::nullopt;
  if (dtype == DType::Int16) return Quantization::per_tensor(1.0F / 32768, 0);
  return is_tanh ? Quantization::per_tensor(1.0F / 128, 0)
                 : Quantization::per_tensor(1.0F / 256, INT8_MIN);
}

Interval responsive_inputs(const Node& node, DType dtype) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float sigmoid_reach = dtype == DType::Int16 ? 11 : 6.5F;
  if (const auto* unary = node.get_if<Unary>()) {
    switch (unary->kind) {
      case Unary::Kind::Sigmoid: return {-sigmoid_reach, sigmoid_reach};
      case Unary::Kind::Tanh: return {-sigmoid_reach / 2, sigmoid_reach / 2};
      case Unary::Kind::HardSigmoid: return {-3, 3};
      case Unary::Kind::HardSwish: return {-3, kInfinity};
      case Unary::Kind::Gelu:
      case Unary::Kind::GeluTanh: return {-4, kInfinity};
      case Unary::Kind::Elu:
      case Unary::Kind::Silu:
      case Unary::Kind::Softplus: return {-9, kInfinity};
      default: break;
    }
  }
  return {-kInfinity, kInfinity};
}

}  // namespace strop::quantize
