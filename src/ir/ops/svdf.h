#pragma once

#include "ir/op.h"

namespace strop {

/// One call of a quantized SVDF layer. Each filter remembers its latest features, and each unit
/// adds up the weighted memories of `rank` filters. In float, readers spell that with layers.
///
/// Inputs: int8 x [N,I]; the memory [N,filters * steps], oldest step first; int8 weights for the
/// features [filters,I]; weights over time [filters,steps], which are int8 or int16 like the
/// memory; and an int32 bias [units]. Gives int8 [N,units], and the next memory.
struct Svdf {
  static constexpr size_t kMemory = 1;
  static constexpr size_t kFeatureWeights = 2;
  static constexpr size_t kTimeWeights = 3;
  static constexpr size_t kBias = 4;

  std::int64_t rank = 1;
  Quantization output;

  static std::string_view name() { return "Svdf"; }
  std::vector<TensorType> infer(TensorTypes inputs) const;
  std::int64_t macs(TensorTypes inputs) const;
  std::string attributes() const { return "rank " + std::to_string(rank); }
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const Svdf&) const = default;
};

struct SvdfSizes {
  std::int64_t batch = 0;
  std::int64_t features = 0;
  std::int64_t filters = 0;
  std::int64_t steps = 0;
  std::int64_t units = 0;
};

/// From the types of an `Svdf`'s inputs, whatever their elements. Fails if they do not fit.
SvdfSizes svdf_sizes(TensorTypes inputs, std::int64_t rank);

}  // namespace strop
