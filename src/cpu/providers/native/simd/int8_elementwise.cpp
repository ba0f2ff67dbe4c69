#include "cpu/providers/native/simd/int8_elementwise.h"

#include <limits>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// Bytes are stored fastest four vectors at a time.
template <typename Element>
constexpr int kVectorsPerStore = sizeof(Element) == 1 ? 4 : 1;

// Applies `stage`, and stores at most `count` elements. No step is so large that adding the zero
// point would wrap.
template <typename Element>
HWY_INLINE void store_vectors(const Ints (&steps)[kVectorsPerStore<Element>],
                              const arithmetic::OutputStage& stage, Element* to,
                              std::int64_t count) {
  if constexpr (sizeof(Element) == 1) {
    UnsignedBytes bytes[1];
    narrow_to_bytes(steps, stage, true, bytes);
    store_lanes(kBytes, hn::BitCast(kBytes, sort_into_groups<1>(bytes[0])), to, count);
  } else {
    store_steps(steps[0], stage, to, count);
  }
}

template <typename Element>
HWY_INLINE void load_centered(const Int8BinaryCall::Operand& operand, std::int64_t row,
                              std::int64_t column, Ints (&steps)[kVectorsPerStore<Element>]) {
  const Element* data = static_cast<const Element*>(operand.data) + row * operand.row_stride;
  if (operand.is_scalar) {
    STROP_UNROLL for (Ints& own : steps) own = splat_int(*data - operand.zero_point);
    return;
  }
  STROP_UNROLL for (int v = 0; v < kVectorsPerStore<Element>; ++v) {
    steps[v] = hn::Sub(load_as_ints(data + column + v * kLanes), splat_int(operand.zero_point));
  }
}

// The operand with the larger scale is only ever halved, which needs no rounding.
HWY_INLINE Ints on_common_scale(Ints steps, int left_shift, arithmetic::Multiplier multiplier,
                                const Multipliers& multipliers) {
  constexpr arithmetic::Multiplier kHalf = {1 << 30, 0};
  if (multiplier == kHalf && left_shift > 0) return hn::ShiftLeftSame(steps, left_shift - 1);
  return requantize(hn::ShiftLeftSame(steps, left_shift), multipliers);
}

// Adding the float just below a half, and truncating, rounds ties away from zero.
HWY_INLINE Ints steps_of_reals(Vector reals, Vector scale) {
  constexpr float kFarOut = 1 << 17;
  constexpr float kNearlyHalf = 0x1.fffffep-2F;
  const Vector exact = hn::Div(reals, scale);
  const Vector steps = clamp(hn::IfThenZeroElse(hn::IsNaN(exact), exact), -kFarOut, kFarOut);
  return truncate_in_range(hn::Add(steps, hn::CopySignToAbs(splat(kNearlyHalf), steps)));
}

using BinaryKind = Int8BinaryCall::Kind;

// This and the following take a copy of their call, which storing bytes could otherwise change.
// The loop for `Add` also does the differences, and that for `Max` does `Min`.
template <typename Element, BinaryKind Family>
void combine_rows(const Int8BinaryCall call) {
  using enum Int8BinaryCall::Kind;
  constexpr int kVectors = kVectorsPerStore<Element>;
  const auto& [lhs, rhs] = call.operands;
  const Multipliers lhs_multipliers = splat_multiplier(lhs.to_common);
  const Multipliers rhs_multipliers = splat_multiplier(rhs.to_common);
  const Multipliers result = splat_multiplier(call.result);
  auto* output = static_cast<Element*>(call.output);
  for (std::int64_t row = 0; row < call.rows; ++row, output += call.columns) {
    for (std::int64_t column = 0; column < call.columns; column += kVectors * kLanes) {
      Ints firsts[kVectors];
      Ints seconds[kVectors];
      load_centered<Element>(lhs, row, column, firsts);
      load_centered<Element>(rhs, row, column, seconds);
      Ints steps[kVectors];
      STROP_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Ints a = firsts[v];
        const Ints b = seconds[v];
        if constexpr (Family == Add) {
          const Ints x = on_common_scale(a, call.left_shift, lhs.to_common, lhs_multipliers);
          const Ints y = on_common_scale(b, call.left_shift, rhs.to_common, rhs_multipliers);
          const Ints sum = call.kind == Add ? hn::Add(x, y) : hn::Sub(x, y);
          steps[v] = requantize(call.kind == SquaredDifference ? hn::Mul(sum, sum) : sum, result);
        } else if constexpr (Family == Max) {
          const Vector x = hn::Mul(hn::ConvertTo(kFloats, a), splat(lhs.scale));
          const Vector y = hn::Mul(hn::ConvertTo(kFloats, b), splat(rhs.scale));
          steps[v] = steps_of_reals(call.kind == Max ? hn::Max(x, y) : hn::Min(x, y),
                                    splat(call.result_scale));
        } else {
          steps[v] = requantize(hn::Mul(a, b), result);
          if constexpr (Family == PRelu) {
            steps[v] = hn::IfNegativeThenElse(a, steps[v], requantize(a, lhs_multipliers));
          }
        }
      }
      store_vectors(steps, call.stage, output + column, call.columns - column);
    }
  }
}

template <typename Element>
void combine_elements(const Int8BinaryCall& call) {
  using enum Int8BinaryCall::Kind;
  switch (call.kind) {
    case Add:
    case Sub:
    case SquaredDifference: return combine_rows<Element, Add>(call);
    case Mul: return combine_rows<Element, Mul>(call);
    case PRelu: return combine_rows<Element, PRelu>(call);
    case Min:
    case Max: return combine_rows<Element, Max>(call);
  }
}

template <typename Element>
HWY_INLINE void pool_largest(const Int8PoolCall& call, const Element* window, Element* output) {
  constexpr hn::ScalableTag<Element> kElements;
  const auto max = hn::Set(kElements, static_cast<Element>(call.stage.max));
  for (std::int64_t c = 0; c < call.channels; c += hn::MaxLanes(kElements)) {
    auto largest = hn::Set(kElements, static_cast<Element>(call.stage.min));
    for (std::int64_t y = 0; y < call.rows; ++y) {
      const Element* row = window + y * call.row_stride + c;
      for (std::int64_t x = 0; x < call.columns; ++x) {
        largest = hn::Max(largest, hn::LoadU(kElements, row + x * call.channels));
      }
    }
    store_lanes(kElements, hn::Min(largest, max), output + c, call.channels - c);
  }
}

// Ties away from zero. The quotient has at most 16 bits, so floats miss it by at most one.
HWY_INLINE Ints divide_rounding(Ints sums, std::int32_t count) {
  const Ints divisor = splat_int(count);
  const Ints nudged = hn::Add(hn::Abs(sums), splat_int(count / 2));
  Ints quotient = hn::ConvertTo(
      kInts, hn::Div(hn::ConvertTo(kFloats, nudged), splat(static_cast<float>(count))));
  const Ints rest = hn::Sub(nudged, hn::Mul(quotient, divisor));
  quotient = hn::Add(quotient, hn::BroadcastSignBit(rest));
  quotient = hn::Sub(quotient, hn::VecFromMask(kInts, hn::Gt(rest, splat_int(count - 1))));
  return hn::IfNegativeThenElse(sums, hn::Neg(quotient), quotient);
}

// A single channel would leave the other lanes idle, so they share out its rows.
template <typename Element>
HWY_INLINE Ints sum_of_one_channel(const Int8PoolCall& call, const Element* window) {
  const Ints zero = hn::Zero(kInts);
  Ints sums = zero;
  for (std::int64_t y = 0; y < call.rows; ++y, window += call.row_stride) {
    for (std::int64_t x = 0; x < call.columns; x += kLanes) {
      sums = hn::Add(sums, first_ints(load_as_ints(window + x), call.columns - x, zero));
    }
  }
  return hn::SumOfLanes(kInts, sums);
}

template <typename Element>
HWY_INLINE void store_pooled(const Int8PoolCall& call, Ints sums, std::int64_t channel,
                             Element* output) {
  sums = hn::Add(sums, splat_int(call.bias));
  const Ints steps =
      call.kind == Int8PoolCall::Kind::Average
          ? divide_rounding(sums, static_cast<std::int32_t>(call.rows * call.columns))
          : requantize(sums, splat_multiplier(call.multiplier));
  store_steps(steps, call.stage, output + channel, call.channels - channel);
}

// Takes the channels from `first` on, in as many vectors at a time as they reach into. With only
// one, each addition waits for the one before it.
template <int Vectors = 4, typename Element>
HWY_INLINE void pool_sums(const Int8PoolCall& call, const Element* window, Element* output,
                          std::int64_t first = 0) {
  for (; first + (Vectors - 1) * kLanes < call.channels; first += Vectors * kLanes) {
    Ints sums[Vectors];
    STROP_UNROLL for (Ints& sum : sums) sum = hn::Zero(kInts);
    for (std::int64_t y = 0; y < call.rows; ++y) {
      const Element* pixel = window + y * call.row_stride + first;
      for (std::int64_t x = 0; x < call.columns; ++x, pixel += call.channels) {
        STROP_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] += load_as_ints(pixel + v * kLanes);
      }
    }
    STROP_UNROLL for (int v = 0; v < Vectors; ++v) {
      store_pooled(call, sums[v], first + v * kLanes, output);
    }
  }
  if constexpr (Vectors > 1) pool_sums<1>(call, window, output, first);
}

template <typename Element>
void pool_windows(const Int8PoolCall call) {
  for (std::int64_t i = 0; i < call.windows; ++i) {
    const Element* window = static_cast<const Element*>(call.input) + i * call.window_stride;
    Element* output = static_cast<Element*>(call.output) + i * call.channels;
    if (call.kind == Int8PoolCall::Kind::Max) {
      pool_largest(call, window, output);
    } else if (call.channels == 1) {
      store_pooled(call, sum_of_one_channel(call, window), 0, output);
    } else {
      pool_sums(call, window, output);
    }
  }
}

// Has `Blend::kFractionBits` more than `low` and `high`.
HWY_INLINE Ints blended(Ints low, Ints high, std::int32_t high_weight) {
  return hn::Add(hn::ShiftLeft<Blend::kFractionBits>(low),
                 hn::Mul(hn::Sub(high, low), splat_int(high_weight)));
}

// Blending int16 twice would take 36 bits, so the second time the fractions go by themselves.
template <typename Element>
void resize_row(const Int8ResizeCall call) {
  constexpr int kBits = Blend::kFractionBits;
  constexpr arithmetic::OutputStage kStage = {0, std::numeric_limits<Element>::min(),
                                              std::numeric_limits<Element>::max()};
  const Ints fraction = splat_int((1 << kBits) - 1);
  const Element* top = static_cast<const Element*>(call.input) + call.rows.low;
  const Element* bottom = static_cast<const Element*>(call.input) + call.rows.high;
  auto* output = static_cast<Element*>(call.output);
  for (const auto [low, high, weight] : call.columns) {
    for (std::int64_t c = 0; c < call.channels; c += kLanes) {
      const Ints upper = blended(load_as_ints(top + low + c), load_as_ints(top + high + c), weight);
      const Ints lower =
          blended(load_as_ints(bottom + low + c), load_as_ints(bottom + high + c), weight);
      const Ints coarse = blended(hn::ShiftRight<kBits>(upper), hn::ShiftRight<kBits>(lower),
                                  call.rows.high_weight);
      const Ints fine =
          blended(hn::And(upper, fraction), hn::And(lower, fraction), call.rows.high_weight);
      const Ints sign = hn::BroadcastSignBit(hn::Add(coarse, hn::ShiftRight<kBits>(fine)));
      const Ints nudged = hn::Add(fine, hn::Add(splat_int(1 << (2 * kBits - 1)), sign));
      store_steps(hn::ShiftRight<kBits>(hn::Add(coarse, hn::ShiftRight<kBits>(nudged))), kStage,
                  output + c, call.channels - c);
    }
    output += call.channels;
  }
}

template <typename Element>
void quantize_to(const ConversionCall call) {
  const auto* input = static_cast<const float*>(call.input);
  auto* output = static_cast<Element*>(call.output);
  const Vector scale = splat(call.scale);
  const arithmetic::OutputStage stage = {call.zero_point, std::numeric_limits<Element>::min(),
                                         std::numeric_limits<Element>::max()};
  constexpr int kVectors = kVectorsPerStore<Element>;
  std::int64_t i = 0;
  for (; i + kVectors * kLanes <= call.count; i += kVectors * kLanes) {
    Ints steps[kVectors];
    STROP_UNROLL for (int v = 0; v < kVectors; ++v) {
      steps[v] = steps_of_reals(load(input + i + v * kLanes), scale);
    }
    store_vectors(steps, stage, output + i, call.count - i);
  }
  for (; i < call.count; i += kLanes) {
    store_steps(steps_of_reals(load(input + i), scale), stage, output + i, call.count - i);
  }
}

template <typename Element>
void dequantize_from(const ConversionCall call) {
  const auto* input = static_cast<const Element*>(call.input);
  auto* output = static_cast<float*>(call.output);
  const Vector scale = splat(call.scale);
  const Ints zero_point = splat_int(call.zero_point);
  for (std::int64_t i = 0; i < call.count; i += kLanes) {
    const Ints steps = hn::Sub(load_as_ints(input + i), zero_point);
    store_up_to(hn::Mul(hn::ConvertTo(kFloats, steps), scale), output + i, call.count - i);
  }
}

}  // namespace

void int8_binary(const Int8BinaryCall& call) {
  (call.element_bytes == 1 ? combine_elements<std::int8_t> : combine_elements<std::int16_t>)(call);
}

void int8_pool(const Int8PoolCall& call) {
  (call.element_bytes == 1 ? pool_windows<std::int8_t> : pool_windows<std::int16_t>)(call);
}

void int8_resize(const Int8ResizeCall& call) {
  (call.element_bytes == 1 ? resize_row<std::int8_t> : resize_row<std::int16_t>)(call);
}

void quantize(const ConversionCall& call) {
  (call.element_bytes == 1 ? quantize_to<std::int8_t> : quantize_to<std::int16_t>)(call);
}

void dequantize(const ConversionCall& call) {
  (call.element_bytes == 1 ? dequantize_from<std::int8_t> : dequantize_from<std::int16_t>)(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
