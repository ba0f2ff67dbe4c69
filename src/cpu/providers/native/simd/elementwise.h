#pragma once

#include <cstdint>

#include "ir/ops/binary.h"
#include "ir/ops/unary.h"

namespace strop::cpu::native {

constexpr bool can_map(Unary::Kind kind) {
  using enum Unary::Kind;
  return kind != Sign && kind != Log && kind != Sin && kind != Cos && kind != Softplus &&
         kind != Not;
}

constexpr bool can_combine(Binary::Kind kind) {
  using enum Binary::Kind;
  return kind <= Max || kind == SquaredDifference || kind == PRelu;
}

/// Applies a function for which `can_map` holds to rows of floats. It may work in place.
struct MapCall {
  Unary function;
  const float* input;
  float* output;
  std::int64_t columns;
  std::int64_t rows = 1;
  std::int64_t row_stride = 0;
};

/// Applies a function for which `can_combine` holds. The output is dense, and may be an operand.
struct BinaryCall {
  struct Operand {
    const float* data;
    bool is_repeated;  ///< Whether one float stands for a whole row.
    std::int64_t row_stride;
  };

  Binary function;
  Operand left;
  Operand right;
  float* output;
  std::int64_t columns;
  std::int64_t rows;
};

/// Overwrites the floats of some rows whose bool in `conditions` equals `fills_if`.
struct FillCall {
  const std::uint8_t* conditions;
  bool is_repeated;  ///< Whether one bool stands for a whole row.
  std::int64_t condition_stride;
  bool fills_if;
  float filler;

  float* data;
  std::int64_t columns;
  std::int64_t rows;
  std::int64_t row_stride;
};

}  // namespace strop::cpu::native
