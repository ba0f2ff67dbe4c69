#pragma once

#include <cstdint>
#include <span>

#include "arithmetic/fixed_point.h"
#include "arithmetic/linear_sum.h"

namespace strop::cpu::native {

/// Rows of a function of two operands, each less its zero point. Sums and differences are taken on
/// a common scale. They and products then get `stage(requantize(x, result))`.
struct Int8BinaryCall {
  enum class Kind {
    Add,
    Sub,
    SquaredDifference,
    Mul,
    PRelu,  ///< As `Mul` where the first is below zero. Elsewhere its `to_common` rescales it.
    Min,    ///< This and the next compare real numbers, and quantize the result.
    Max,
  };
  struct Operand {
    const void* data;
    bool is_scalar;  ///< Along a row.
    std::int64_t row_stride;
    std::int32_t zero_point;
    float scale;
    arithmetic::Multiplier to_common;
  };

  Kind kind;
  int element_bytes;  ///< Of all three tensors: 1 or 2. Strides count elements.
  Operand operands[2];
  int left_shift;
  arithmetic::Multiplier result;
  float result_scale;
  arithmetic::OutputStage stage;
  void* output;
  std::int64_t columns;
  std::int64_t rows;
};

struct LinearSumCall {
  arithmetic::LinearSum sum;
  const std::int8_t* lhs;
  const std::int8_t* rhs;
  std::int8_t* output;
  std::int64_t count;
};

struct LookupCall {
  const std::uint8_t* table;  ///< Of 256 bytes.
  const std::uint8_t* input;
  std::uint8_t* output;
  std::int64_t count;
};

/// Folds windows of one size that lie along a row, channel by channel.
struct Int8PoolCall {
  enum class Kind {
    Max,
    Average,    ///< Of the stored values, whose sum fits 31 bits.
    ScaledSum,  ///< `requantize(sum + bias, multiplier)`.
  };

  Kind kind;
  int element_bytes;              ///< 1 or 2. Strides count elements.
  arithmetic::OutputStage stage;  ///< Only a scaled sum has a zero point.
  std::int32_t bias;
  arithmetic::Multiplier multiplier;
  std::int64_t channels;
  std::int64_t row_stride;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t windows;
  std::int64_t window_stride;
  const void* input;
  void* output;
};

/// Two neighbouring rows or columns, in elements from the start, and how much the second counts.
struct Blend {
  static constexpr int kFractionBits = 10;

  std::int64_t low;
  std::int64_t high;
  std::int32_t high_weight;
};

/// One row of a bilinear resize, which rounds once, ties away from zero.
struct Int8ResizeCall {
  int element_bytes;
  std::int64_t channels;
  Blend rows;
  std::span<const Blend> columns;
  const void* input;
  void* output;
};

/// Between floats and int8 or int16, in either direction.
struct ConversionCall {
  const void* input;
  void* output;
  std::int64_t count;
  int element_bytes;  ///< Of the integers.
  float scale;
  std::int32_t zero_point;
};

}  // namespace strop::cpu::native
