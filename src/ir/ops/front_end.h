#pragma once

// The stages of TFLite Micro's integer front end for sound, from samples to log-mel bands. They
// work on plain integers. A uint32 is held as the int32 with its bits, and a uint64 as the int64.
// arithmetic/front_end_rules.h and arithmetic/fixed_fft.h give their arithmetic.

#include <array>

#include "ir/node.h"

namespace strop {

/// No pass looks into a stage, since its results must keep every bit.
struct FrontEndStage {
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const FrontEndStage&) const = default;
};

/// Inputs: int16 frames, and the int16 weights of one frame. Each product is shifted and saturated.
struct FixedWindow : FrontEndStage {
  int shift = 0;

  static std::string_view name() { return "FixedWindow"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const FixedWindow&) const = default;
};

/// Shifts int16 samples left as far as the loudest allows. Gives them, and that shift as an int32.
struct AutoScale : FrontEndStage {
  static std::string_view name() { return "AutoScale"; }
  std::vector<TensorType> infer(TensorTypes inputs) const;
  bool operator==(const AutoScale&) const = default;
};

/// From int16 or int32 frames [...,samples], filled with zeros to `length`, to their spectra
/// [...,length + 2], with each bin's two parts side by side. The inverse goes from those to
/// [...,length]. Both divide by the length. That is even, with no prime factor above 5.
struct FixedFft : FrontEndStage {
  static constexpr std::int64_t kMaxLength = 1 << 16;

  std::int64_t length = 0;
  bool is_inverse = false;

  std::string_view name() const { return is_inverse ? "FixedInverseFft" : "FixedFft"; }
  TensorType infer(TensorTypes inputs) const;
  std::int64_t macs(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const FixedFft&) const = default;
};

/// From an int16 spectrum to `bins` uint32s: the power of those from `start` up to `end`, and
/// zeros.
struct Energy : FrontEndStage {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t bins = 0;

  static std::string_view name() { return "Energy"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const Energy&) const = default;
};

/// From uint32 energies to uint64 channels. Channel c adds up band c by the falling weights, and
/// band c + 1 by the rising ones. Inputs: the energies, then the int16 rising and falling weights.
struct FilterBank : FrontEndStage {
  struct Band {
    std::int64_t first_bin = 0;
    std::int64_t first_weight = 0;
    std::int64_t width = 0;

    bool operator==(const Band&) const = default;
  };

  std::vector<Band> bands;

  std::int64_t channels() const { return std::ssize(bands) - 1; }

  static std::string_view name() { return "FilterBank"; }
  TensorType infer(TensorTypes inputs) const;
  std::int64_t macs(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const FilterBank&) const = default;
};

/// Inputs: uint64 channels, and an int32 shift. Gives their uint32 square roots, shifted right.
struct FixedSqrt : FrontEndStage {
  static std::string_view name() { return "FixedSqrt"; }
  TensorType infer(TensorTypes inputs) const;
  bool operator==(const FixedSqrt&) const = default;
};

/// Inputs: uint32 channels, and the estimate of their noise so far. Gives the channels less their
/// noise, and the new estimate.
struct SpectralSubtraction : FrontEndStage {
  /// The shares of a channel and of its old estimate in the new one.
  struct Smoothing {
    std::int32_t signal = 0;
    std::int32_t noise = 0;

    bool operator==(const Smoothing&) const = default;
  };

  std::array<Smoothing, 2> smoothing = {};  ///< For even channels, and for odd ones.
  std::int32_t least_remaining = 0;         ///< The share of a channel that always stays.
  int share_bits = 0;                       ///< The fractional bits of those shares.
  int noise_bits = 0;                       ///< The fractional bits of the estimate.
  bool clamps_noise = false;                ///< The estimate never exceeds its channel.

  static std::string_view name() { return "SpectralSubtraction"; }
  std::vector<TensorType> infer(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const SpectralSubtraction&) const = default;
};

/// Per-channel amplitude normalization. Inputs: uint32 channels, their noise, and an int16 table of
/// the gain for each level of noise.
struct Pcan : FrontEndStage {
  static constexpr std::int64_t kTableSize = 125;

  int shift = 0;  ///< Of a channel times its gain.

  static std::string_view name() { return "Pcan"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const Pcan&) const = default;
};

/// From uint32 to int16: `scale` times the natural logarithm of each element shifted left.
struct FixedLog : FrontEndStage {
  int shift = 0;
  std::int32_t scale = 1;

  static std::string_view name() { return "FixedLog"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  bool operator==(const FixedLog&) const = default;
};

/// From the int32 with a uint32's bits to the int64 with its value, or back.
struct CastUnsigned : FrontEndStage {
  static std::string_view name() { return "CastUnsigned"; }
  TensorType infer(TensorTypes inputs) const;
  bool operator==(const CastUnsigned&) const = default;
};

bool is_front_end_stage(const Node& node);

}  // namespace strop
