#pragma once

// What has a direct counterpart in TFLite. The reader and the writer share these tables.

#include <array>
#include <optional>

#include "ir/ops/binary.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "tflite_generated.h"

namespace strop::formats::tflite {

constexpr std::uint32_t kSchemaVersion = 3;

template <typename Ours, typename Theirs = fb::Builtin>
struct Counterpart {
  Ours ours;
  Theirs theirs;
};

template <typename Ours, typename Theirs, size_t kSize>
std::optional<Ours> ours_for(const std::array<Counterpart<Ours, Theirs>, kSize>& table,
                             Theirs theirs) {
  for (const auto& row : table) {
    if (row.theirs == theirs) return row.ours;
  }
  return std::nullopt;
}

template <typename Ours, typename Theirs, size_t kSize>
std::optional<Theirs> theirs_for(const std::array<Counterpart<Ours, Theirs>, kSize>& table,
                                 Ours ours) {
  for (const auto& row : table) {
    if (row.ours == ours) return row.theirs;
  }
  return std::nullopt;
}

inline constexpr auto kElementTypes = std::to_array<Counterpart<DType, fb::ElementType>>({
    {DType::Float32, fb::ElementType::FLOAT32},
    {DType::Int8, fb::ElementType::INT8},
    {DType::UInt8, fb::ElementType::UINT8},
    {DType::Int16, fb::ElementType::INT16},
    {DType::Int32, fb::ElementType::INT32},
    {DType::Int64, fb::ElementType::INT64},
    {DType::Bool, fb::ElementType::BOOL},
});

inline constexpr auto kFusedActivations = std::to_array<Counterpart<Activation, fb::Activation>>({
    {Activation{}, fb::Activation::NONE},
    {Activation::relu(), fb::Activation::RELU},
    {Activation::relu6(), fb::Activation::RELU6},
    {Activation{-1, 1}, fb::Activation::RELU_N1_TO_1},
});

inline constexpr auto kClamps = std::to_array<Counterpart<Activation>>({
    {Activation::relu(), fb::Builtin::RELU},
    {Activation::relu6(), fb::Builtin::RELU6},
    {Activation{-1, 1}, fb::Builtin::RELU_N1_TO_1},
    {Activation{0, 1}, fb::Builtin::RELU_0_TO_1},
});

/// Those without options.
inline constexpr auto kUnaryOperators = std::to_array<Counterpart<Unary::Kind>>({
    {Unary::Kind::Abs, fb::Builtin::ABS},
    {Unary::Kind::Neg, fb::Builtin::NEG},
    {Unary::Kind::Sign, fb::Builtin::SIGN},
    {Unary::Kind::Floor, fb::Builtin::FLOOR},
    {Unary::Kind::Ceil, fb::Builtin::CEIL},
    {Unary::Kind::Round, fb::Builtin::ROUND},
    {Unary::Kind::Square, fb::Builtin::SQUARE},
    {Unary::Kind::Sqrt, fb::Builtin::SQRT},
    {Unary::Kind::Rsqrt, fb::Builtin::RSQRT},
    {Unary::Kind::Exp, fb::Builtin::EXP},
    {Unary::Kind::Log, fb::Builtin::LOG},
    {Unary::Kind::Sin, fb::Builtin::SIN},
    {Unary::Kind::Cos, fb::Builtin::COS},
    {Unary::Kind::Tanh, fb::Builtin::TANH},
    {Unary::Kind::Sigmoid, fb::Builtin::LOGISTIC},
    {Unary::Kind::HardSwish, fb::Builtin::HARD_SWISH},
    {Unary::Kind::Not, fb::Builtin::LOGICAL_NOT},
});

inline constexpr auto kBinaryOperators = std::to_array<Counterpart<Binary::Kind>>({
    {Binary::Kind::Add, fb::Builtin::ADD},
    {Binary::Kind::Sub, fb::Builtin::SUB},
    {Binary::Kind::Mul, fb::Builtin::MUL},
    {Binary::Kind::Div, fb::Builtin::DIV},
    {Binary::Kind::Min, fb::Builtin::MINIMUM},
    {Binary::Kind::Max, fb::Builtin::MAXIMUM},
    {Binary::Kind::Pow, fb::Builtin::POW},
    {Binary::Kind::FloorMod, fb::Builtin::FLOOR_MOD},
    {Binary::Kind::SquaredDifference, fb::Builtin::SQUARED_DIFFERENCE},
    {Binary::Kind::PRelu, fb::Builtin::PRELU},
    {Binary::Kind::Atan2, fb::Builtin::ATAN2},
    {Binary::Kind::Equal, fb::Builtin::EQUAL},
    {Binary::Kind::NotEqual, fb::Builtin::NOT_EQUAL},
    {Binary::Kind::Less, fb::Builtin::LESS},
    {Binary::Kind::LessOrEqual, fb::Builtin::LESS_EQUAL},
    {Binary::Kind::Greater, fb::Builtin::GREATER},
    {Binary::Kind::GreaterOrEqual, fb::Builtin::GREATER_EQUAL},
    {Binary::Kind::And, fb::Builtin::LOGICAL_AND},
    {Binary::Kind::Or, fb::Builtin::LOGICAL_OR},
});

inline constexpr auto kReductions = std::to_array<Counterpart<Reduce::Kind>>({
    {Reduce::Kind::Sum, fb::Builtin::SUM},
    {Reduce::Kind::Mean, fb::Builtin::MEAN},
    {Reduce::Kind::Max, fb::Builtin::REDUCE_MAX},
    {Reduce::Kind::Min, fb::Builtin::REDUCE_MIN},
    {Reduce::Kind::Product, fb::Builtin::REDUCE_PROD},
});

}  // namespace strop::formats::tflite
