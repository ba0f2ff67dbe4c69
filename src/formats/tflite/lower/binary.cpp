#include <array>
#include <cmath>
#include "formats/tflite/lower/rewrite.h"
#include "ir/ops/movement.h"

namespace strop::formats::tflite {
namespace {

bool has_quantized_form(const Rewrite& rewrite) {
  using enum Binary::Kind;
  const auto& quantization = rewrite.output().quantization;
  switch (rewrite.node.as<Binary>().kind) {
    case Add:
    case Sub:
    case Mul:
    case SquaredDifference:
    case PRelu: return true;
    case Min:
    case Max:
      return rewrite.input(0).type().quantization == quantization &&
             rewrite.input(1).type().quantization == quantization;
    default: return false;
  }
}

Value& truncated_remainder(const Rewrite& rewrite, Value& a, Value& b) {
  Value& dividend = rewrite.unary(Unary::Kind::Abs, a);
  Value& divisor = rewrite.unary(Unary::Kind::Abs, b);
  Value& magnitude = rewrite.binary(Binary::Kind::FloorMod, dividend, divisor);
  return rewrite.binary(Binary::Kind::Mul, magnitude, rewrite.unary(Unary::Kind::Sign, a));
}

// TFLite Micro has no POW.
Value* lower_power(const Rewrite& rewrite) {
  const Tensor* exponent = rewrite.input(1).constant();
  Value& x = rewrite.input(0);
  if (exponent == nullptr || exponent->type().elements() != 1 || !x.type().is_float() ||
      x.type() != rewrite.output()) {
    return nullptr;
  }
  const float power = exponent->to_floats().front();
  if (power == 0.5F) return &rewrite.unary(Unary::Kind::Sqrt, x);
  if (std::isfinite(power) && power != std::trunc(power)) {
    Value& logarithm = rewrite.unary(Unary::Kind::Log, x);
    return &rewrite.unary(Unary::Kind::Exp, rewrite.binary(Binary::Kind::Mul, logarithm, power));
  }
  if (power == 2) return &rewrite.binary(Binary::Kind::Mul, x, x);
  if (power != 3) return nullptr;
  return &rewrite.binary(Binary::Kind::Mul, x, rewrite.binary(Binary::Kind::Mul, x, x));
}

/// Neighbouring axes that broadcast alike can be one.
Value* merge_broadcast_axes(const Rewrite& rewrite) {
  const Shape& output = rewrite.output().shape;
  std::array<Shape, 2> merged;
  std::optional<std::array<bool, 2>> previous;
  for (int axis = 0; axis < std::ssize(output); ++axis) {
    if (output[axis] == 1) continue;
    std::array<bool, 2> varies = {};
    for (const size_t i : {0, 1}) {
      const int own_axis = axis - (std::ssize(output) - rewrite.input(i).rank());
      varies[i] = own_axis >= 0 && rewrite.input(i).shape()[own_axis] != 1;
    }
    for (const size_t i : {0, 1}) {
      if (varies != previous) merged[i].push_back(1);
      if (varies[i]) merged[i].back() *= output[axis];
    }
    previous = varies;
  }
  if (merged[0].size() == output.size()) return nullptr;
  const Builder& builder = rewrite.builder;
  const std::vector<Value*> operands = {&builder.reshape(rewrite.input(0), merged[0]),
                                        &builder.reshape(rewrite.input(1), merged[1])};
  return &builder.reshape(builder.add(rewrite.node.op(), operands, rewrite.output().quantization),
                          output);
}

}  // namespace

Value* lower_binary(const Rewrite& rewrite) {
  Value& a = rewrite.input(0);
  Value& b = rewrite.input(1);
  if (a.type().is_quantized() && !has_quantized_form(rewrite)) return &rewrite.through_floats();
  const Binary::Kind kind = rewrite.node.as<Binary>().kind;
  if (kind == Binary::Kind::Xor) return &rewrite.binary(Binary::Kind::NotEqual, a, b);
  if (kind == Binary::Kind::Mod) return &truncated_remainder(rewrite, a, b);
  if (kind == Binary::Kind::Pow) return lower_power(rewrite);
  if (kind == Binary::Kind::PRelu && a.shape() != rewrite.output().shape) {
    Value& whole = rewrite.builder.add(Broadcast{rewrite.output().shape}, {&a});
    return &rewrite.with_data(rewrite.node.op(), whole);
  }
  return rewrite.output().rank() > kMaxKernelRank ? merge_broadcast_axes(rewrite) : nullptr;
}

}  // namespace strop::formats::tflite
