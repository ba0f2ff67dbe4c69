#pragma once

#include <cstdint>

namespace strop::cpu::native {

/// Turns `rows` of `columns` floats into `columns` of `rows`. It reads nothing past its input, so
/// it can take weights straight from a mapped file.
struct TransposeCall {
  const float* input;
  std::int64_t input_stride;
  float* output;
  std::int64_t output_stride;
  std::int64_t rows;
  std::int64_t columns;
};

/// Copies `rows` of `columns` floats, and fills each up to whole vectors with zeros.
struct CopyRowsCall {
  const float* input;
  std::int64_t input_stride;
  float* output;
  std::int64_t rows;
  std::int64_t columns;
};

/// The same for elements of one or two bytes, which may read past its input.
struct NarrowTransposeCall {
  std::int64_t element_bytes;
  const void* input;
  std::int64_t input_stride;
  void* output;
  std::int64_t output_stride;
  std::int64_t rows;
  std::int64_t columns;
};

/// Joins three planes of `count` bytes, `plane_stride` apart, into pixels.
struct ColourBytesCall {
  const std::uint8_t* input;
  std::int64_t plane_stride;
  std::uint8_t* output;
  std::int64_t count;
};

}  // namespace strop::cpu::native
