#pragma once

#include <cstdint>

#include "arithmetic/fixed_point.h"
#include "arithmetic/linear_sum.h"

namespace strop::cpu::native {

/// Rows of `stage(requantize(a + b, result))` or the same of `a * b`, where a and b are the
/// operands less their zero points, and for a sum on a common scale.
struct Int8BinaryCall {
  enum class Kind { Add, Sub, Mul };
  struct Operand {
    const std::int8_t* data;
    bool is_scalar;  ///< Along a row.
    std::int64_t row_stride;
    std::int32_t zero_point;
    arithmetic::Multiplier to_common;  ///< At most a half.
  };

  Kind kind;
  Operand operands[2];
  int left_shift;
  arithmetic::Multiplier result;
  arithmetic::OutputStage stage;
  std::int8_t* output;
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

/// Folds one window of pixels, channel by channel.
struct Int8PoolCall {
  enum class Kind {
    Max,
    Average,    ///< Of the stored bytes, over at most `kMostAveraged` pixels.
    ScaledSum,  ///< `requantize(sum + bias, multiplier)`.
  };
  static constexpr std::int64_t kMostAveraged = 1 << 16;

  Kind kind;
  arithmetic::OutputStage stage;  ///< Only a scaled sum has a zero point.
  std::int32_t bias;
  arithmetic::Multiplier multiplier;
  std::int64_t channels;
  std::int64_t row_stride;
  std::int64_t rows;
  std::int64_t columns;
  const std::int8_t* input;
  std::int8_t* output;
};

/// Between floats and int8, in either direction.
struct ConversionCall {
  const void* input;
  void* output;
  std::int64_t count;
  float scale;
  std::int32_t zero_point;
};

}  // namespace strop::cpu::native
