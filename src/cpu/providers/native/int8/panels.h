#pragma once

#include <vector>

#include "cpu/providers/native/int8/method.h"
#include "cpu/providers/native/int8/requantizer.h"
#include "cpu/providers/native/range.h"

namespace strop::cpu::native {

/// Packs a layer for its sweeps.
class PanelPacker {
 public:
  PanelPacker(const ConvLayer& layer, const Int8Method& method, int lanes, WeightPool& pool);

  /// Each panel has whole sums, however long they are.
  std::vector<Int8Panel> pack(const Sweep& sweep, const PixelLayout& patch) const;

  const ConvLayer& layer() const { return layer_; }
  const Int8Method& method() const { return method_; }
  const Requantizer& requantizer() const { return requantizer_; }

 private:
  /// For each product of each step, its place in a channel's filter, or `kUnused`.
  using Sources = std::vector<std::int32_t>;
  static constexpr std::int32_t kUnused = -1;

  struct Steps {
    std::vector<std::int32_t> offsets;
    std::vector<Sources> sources;  ///< For each joined pixel or merged group, or one for all.
  };

  /// One of a panel's sums.
  struct Lane {
    int word;
    std::int64_t channel;
    const Sources& sources;
  };

  Steps list_steps(const Sweep& sweep, const PixelLayout& patch) const;
  Sources list_sources(const Sweep& sweep, std::span<const SweepAxis::Tap> columns,
                       std::int64_t group, const PixelLayout& patch,
                       std::vector<std::int32_t>& offsets) const;

  int vectors_for(std::int64_t channels) const;
  Int8Panel pack_panel(Range channels, const Steps& steps) const;
  const std::int32_t* pack_constants(std::span<const Lane> lanes, std::int64_t step_words) const;
  void write_weights(std::span<const Lane> lanes, std::int64_t step_words,
                     std::int32_t* packed) const;

  template <typename Weight>
  void write_filter(const Lane& lane, std::int64_t step_words, std::int32_t* packed) const;

  const ConvLayer& layer_;
  Int8Method method_;
  const Int8Microkernel& microkernel_;
  int lanes_;
  WeightPool& pool_;

  std::vector<std::int64_t> biases_;
  Requantizer requantizer_;
};

}  // namespace strop::cpu::native
