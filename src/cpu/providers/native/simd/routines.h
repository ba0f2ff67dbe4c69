#pragma once

#include <cstdint>

namespace strop::cpu::native {

/// The entry points of simd/, which is compiled once for each instruction set. They know nothing of
/// graphs or threads. Each may read up to a vector past its inputs, and writes only its outputs.
struct Routines {
  int lanes;      ///< Floats in a vector.
  int registers;  ///< Vector registers.

  /// These multiply in registers for `rounds`, and return how many multiply-adds that was.
  std::int64_t (*spin_floats)(std::int64_t rounds);
  std::int64_t (*spin_int8)(std::int64_t rounds);
};

}  // namespace strop::cpu::native
