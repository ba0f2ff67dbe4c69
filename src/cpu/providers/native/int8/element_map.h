#pragma once

// The quantized operators that work on each element by itself. They run alone, or on a layer's
// results while those are still in the cache.

#include <optional>
#include <vector>

#include "cpu/providers/native/request.h"
#include "cpu/providers/native/simd/int8_elementwise.h"

namespace strop::cpu::native {

/// What an `ElementMap` runs.
struct MapStep {
  Nodes nodes;

  /// The input that `apply` is handed. Any other is read where `bind` finds it.
  const Value* data;

  const Value& result() const { return nodes.back()->output(); }

  /// In the unit of `Work::multiply_adds`.
  double work() const;
};

/// The steps that start at `node` and take `data`: functions of one element of 8 or 16 bits, which
/// are looked up in a table, or arithmetic on two tensors of the result's size
/// and type.
std::vector<MapStep> map_steps_from(const Node& node, const Value& data, const Settings& settings);

class ElementMap {
 public:
  ElementMap(const Routines& routines, WeightPool& pool, const MapStep& step);

  void bind(Memory& memory);

  /// Computes `count` elements from `first` on. `data` and `output` are whole tensors, and may be
  /// one if their elements have one size.
  void apply(const std::byte* data, std::byte* output, std::int64_t first,
             std::int64_t count) const;

 private:
  void look_up(const std::byte* data, std::byte* output, std::int64_t count) const;

  const Routines& routines_;
  int data_bytes_;
  int result_bytes_;
  const void* table_ = nullptr;
  const Value* other_value_ = nullptr;
  const std::byte* other_ = nullptr;
  bool is_data_first_;
  Int8BinaryCall rule_ = {};
  std::optional<arithmetic::LinearSum> sum_;
};

/// The arithmetic of a quantized `Binary`, without its tensors and sizes, if there is a loop for
/// it.
std::optional<Int8BinaryCall> int8_binary_rule(const Node& node);

struct MapChain {
  std::vector<MapStep> steps;

  Nodes nodes() const;
  double work() const;
  std::vector<ElementMap> prepare(const Routines& routines, WeightPool& pool) const;
};

/// Each series of steps that can run in place on the result of `layer`, from the empty one on.
std::vector<MapChain> map_chains_after(const Node& layer, const Settings& settings);

/// Offers each step that starts at the node, by itself. Returns whether there was one.
bool offer_map_steps(const Request& request);

}  // namespace strop::cpu::native
