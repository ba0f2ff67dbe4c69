#pragma once

// The int8 operators that work on each byte by itself. They run alone, or on a layer's results
// while those are still in the cache.

#include <array>
#include <optional>

#include "cpu/providers/native/request.h"
#include "cpu/providers/native/simd/int8_elementwise.h"

namespace strop::cpu::native {

/// Any function of one quantized byte, or the sum, difference or product of two int8 tensors of the
/// result's size.
class ByteMap {
 public:
  static bool can_run(const Node& node);

  /// For each element, in the unit of `Work::multiply_adds`.
  static double work_of(const Node& node);

  /// `data` is the input that `apply` is handed. Any other is read where `bind` finds it.
  ByteMap(const Routines& routines, const Node& node, const Value& data);

  void bind(Memory& memory);

  /// Computes `count` elements from `first` on. `data` and `output` are whole tensors, and may be
  /// one.
  void apply(const std::int8_t* data, std::int8_t* output, std::int64_t first,
             std::int64_t count) const;

 private:
  const Routines& routines_;
  std::array<std::uint8_t, 256> table_ = {};
  const Value* other_value_ = nullptr;
  const std::int8_t* other_ = nullptr;
  bool is_data_first_;
  Int8BinaryCall rule_ = {};
  std::optional<arithmetic::LinearSum> sum_;
};

/// The arithmetic of an int8 `Add`, `Sub` or `Mul`, without its tensors and sizes. Otherwise
/// nothing.
std::optional<Int8BinaryCall> int8_binary_rule(const Node& node);

/// The nodes that a `ByteMap` can run on the result of `layer`, one after another.
Nodes byte_maps_after(const Node& layer);

/// Offers the node by itself. A `ByteMap` must be able to run it.
void offer_byte_map(const Request& request);

}  // namespace strop::cpu::native
