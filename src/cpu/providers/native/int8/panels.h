#pragma once

#include <vector>

#include "cpu/providers/native/int8/requantizer.h"
#include "cpu/providers/native/int8/sweep.h"

namespace strop::cpu::native {

/// Packs a layer for its sweeps.
class PanelPacker {
 public:
  PanelPacker(const ConvLayer& layer, const Int8Microkernel& microkernel, int lanes,
              WeightPool& pool);

  std::vector<Int8Panel> pack(const Sweep& sweep, std::int64_t patch_stride) const;

  const Requantizer& requantizer() const { return requantizer_; }

 private:
  /// For each product of each step, its place in a channel's filter, or `kUnused`.
  using Sources = std::vector<std::int32_t>;
  static constexpr std::int32_t kUnused = -1;

  Sources list_steps(const Sweep& sweep, std::int64_t patch_stride,
                     std::vector<std::int32_t>& steps) const;

  int vectors_for(std::int64_t channels) const;
  Int8Panel pack_panel(std::int64_t first, std::int64_t count, const Sources& sources,
                       std::span<const std::int32_t> steps) const;
  std::span<const std::int32_t> keep(std::span<const std::int32_t> words) const;

  /// Returns the sum of the weights.
  template <typename Weight>
  std::int64_t pack_filter(std::int64_t channel, const Sources& sources, std::int64_t step_words,
                           int word, std::span<std::int32_t> packed) const;

  const ConvLayer& layer_;
  const Int8Microkernel& microkernel_;
  int lanes_;
  WeightPool& pool_;

  std::vector<std::int64_t> biases_;
  Requantizer requantizer_;
};

}  // namespace strop::cpu::native
