#pragma once

// A binary heap of positions in C. It gives the best few of many elements without sorting them all.

#include "ir/ops/selection.h"
#include "mcu/c/unit.h"

namespace strop::mcu::selection {

/// Orders up to `capacity` positions by their keys, and equal keys by position.
struct Heap {
  static constexpr std::int64_t kFlashBytes = 320;

  DType key_type;
  std::int64_t capacity;
  std::int64_t key_stride = 1;
  TopK::Order order = TopK::Order::Descending;

  /// A whole number of words, so that other scratch can follow.
  std::int64_t bytes() const;

  /// For filling the heap, and taking `taken` positions out.
  std::int64_t cycles(std::int64_t taken, const Core& core) const;

  /// Defines the heap's functions, and gives these fields:
  ///
  ///     $position                    the type of the heap's elements
  ///     $key                         the type of a key
  ///     $arrange(heap, size, keys)   makes a heap of positions in any order
  ///     $take(heap, size, keys)      gives the first position, and leaves a heap of `size - 1`
  Fields define(CUnit& unit) const;
};

}  // namespace strop::mcu::selection
