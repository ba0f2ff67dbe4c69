#pragma once

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/float32/product.h"

namespace strop::cpu::native {

/// A layer's input with its padding written out, so that every window can be read where it lies.
/// An input that has no padding is used as it is.
class PaddedInput {
 public:
  using Narrow = void (*)(const ConvertCall&);

  /// With `narrow`, it is always a copy, in bfloat16. A group's channels must then be even.
  explicit PaddedInput(const ConvLayer& layer, Narrow narrow = nullptr);

  bool is_narrow() const { return narrow_ != nullptr; }
  std::int64_t scratch_bytes() const;
  void bind(Memory& memory, std::byte* scratch);

  /// Brings `data` up to date.
  void fill(ThreadPool& threads) const;
  const float* data() const { return padded_ != nullptr ? padded_ : input_; }

  /// The windows of one group of the layer, each as a row, in the order of its weights.
  RowSource windows(std::int64_t group) const;

 private:
  void fill_row(std::int64_t row, Range columns) const;

  void copy_pixels(const float* from, std::int64_t pixels, float* to) const;

  ConvLayer layer_;
  Narrow narrow_;
  std::int64_t group_words_;
  std::int64_t pixel_words_;
  std::int64_t height_;
  std::int64_t width_;
  const float* input_ = nullptr;
  float* padded_ = nullptr;
};

}  // namespace strop::cpu::native
