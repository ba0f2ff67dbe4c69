#include "cpu/providers/native/simd/int8_rows.h"

#include <algorithm>
#include <cmath>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/integers.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

template <typename Tag>
HWY_INLINE std::int64_t total_of(Tag tag, hn::Vec<Tag> lanes) {
  return hn::GetLane(hn::SumOfLanes(tag, lanes));
}

// `Curve`, at `position` from its start. One load gets both knots.
HWY_INLINE Ints on_curve(const std::int16_t* knots, Ints position) {
  constexpr int kStepBits = 7;
  const Ints pairs = hn::GatherOffset(kInts, reinterpret_cast<const std::int32_t*>(knots),
                                      hn::ShiftLeft<1>(hn::ShiftRight<kStepBits>(position)));
  const Ints knot = hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs));
  const Ints rise = hn::Mul(hn::Sub(hn::ShiftRight<16>(pairs), knot),
                            hn::And(position, splat_int((1 << kStepBits) - 1)));
  return hn::Add(knot, hn::ShiftRight<kStepBits>(hn::Add(rise, splat_int(1 << (kStepBits - 1)))));
}

// This and the following take a copy of their call, which their stores could otherwise change.
template <typename Element>
std::int64_t exponentials_of_row(const ExponentialsCall call) {
  constexpr std::int64_t kTermsThatFit = 2048;  // In 32 bits.
  const auto* row = static_cast<const Element*>(call.input);
  Ints max = splat_int(*row);
  for (std::int64_t i = 0; i < call.count; i += kLanes) {
    max = hn::Max(max, first_ints(load_as_ints(row + i), call.count - i, max));
  }
  max = hn::MaxOfLanes(kInts, max);

  const Multipliers to_curve = splat_multiplier(call.to_curve);
  const Ints zero = hn::Zero(kInts);
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < call.count;) {
    Ints sums = zero;
    for (const std::int64_t end = std::min(i + kTermsThatFit, call.count); i < end; i += kLanes) {
      const Ints distances = first_ints(hn::Sub(max, load_as_ints(row + i)), end - i, zero);
      Ints terms;
      if constexpr (sizeof(Element) == 1) {
        const Ints exponentials = hn::GatherIndex(kInts, call.by_distance, distances);
        hn::StoreU(exponentials, kInts, call.exponentials + i);
        const Ints halves = hn::ShiftRightSame(exponentials, call.dropped_bits - 1);
        terms = hn::ShiftRight<1>(hn::Add(halves, splat_int(1)));
      } else {
        const Ints exponents = requantize(hn::Neg(distances), to_curve);
        const Ints reach = splat_int(UINT16_MAX);
        terms = on_curve(call.knots, hn::Add(hn::Clamp(exponents, hn::Neg(reach), zero), reach));
        hn::StoreU(hn::ShiftLeft<ExponentialsCall::kWideShift>(terms), kInts,
                   call.exponentials + i);
      }
      sums = hn::Add(sums, first_ints(terms, end - i, zero));
    }
    sum += total_of(kInts, sums);
  }
  return sum;
}

template <typename Element>
void probabilities_of_rows(const ProbabilitiesCall call) {
  const Multipliers rescale = splat_multiplier(call.rescale.value_or(arithmetic::Multiplier{}));
  const std::int32_t* exponentials = call.exponentials;
  auto* output = static_cast<Element*>(call.output);
  for (const arithmetic::Multiplier own : call.reciprocals) {
    const Multipliers reciprocal = splat_multiplier(own);
    for (std::int64_t i = 0; i < call.count; i += kLanes) {
      Ints steps = requantize(hn::LoadU(kInts, exponentials + i), reciprocal);
      if (call.rescale) steps = requantize(steps, rescale);
      store_steps(steps, call.stage, output + i, call.count - i);
    }
    exponentials += call.count;
    output += call.count;
  }
}

// `LayerNormRule::finish`, but for its stage. Saturating at 31 bits still passes every stage's
// ends.
HWY_INLINE Ints steps_of_normalized(Ints normalized, Ints gains, Ints offsets) {
  constexpr int kBits = Int8LayerNormCall::kFractionBits;
  constexpr hn::ScalableTag<std::uint64_t> kUnsigned;
  const Ints one = splat_int(1 << kBits);
  const Products scaled = multiply_wide(normalized, gains, hn::Shuffle2301(gains));
  const Products lifted = multiply_wide(offsets, one, one);
  const Longs bound = hn::Set(kLongs, std::int64_t{1} << (30 + kBits));
  const Longs even = hn::Clamp(hn::Add(scaled.even, lifted.even), hn::Neg(bound), bound);
  const Longs odd = hn::Clamp(hn::Add(scaled.odd, lifted.odd), hn::Neg(bound), bound);
  const Ints fine =
      hn::OddEven(hn::BitCast(kInts, hn::ShiftLeft<32 - kBits>(hn::BitCast(kUnsigned, odd))),
                  hn::BitCast(kInts, hn::ShiftRight<kBits>(hn::BitCast(kUnsigned, even))));
  const Ints half = hn::Add(splat_int(1 << (kBits - 1)), hn::BroadcastSignBit(fine));
  return hn::ShiftRight<kBits>(hn::Add(fine, half));
}

template <typename Element>
void normalize_quantized_rows(const Int8LayerNormCall call) {
  const std::int64_t count = call.columns;
  const auto* input = static_cast<const Element*>(call.input);
  auto* output = static_cast<Element*>(call.output);
  for (std::int64_t row = 0; row < call.rows; ++row, input += count, output += count) {
    Ints sums = hn::Zero(kInts);
    Longs squares = hn::Zero(kLongs);
    for (std::int64_t i = 0; i < count; i += kLanes) {
      const Ints x = first_ints(load_as_ints(input + i), count - i, hn::Zero(kInts));
      const auto [even, odd] = multiply_wide(x, x, hn::Shuffle2301(x));
      sums = hn::Add(sums, x);
      squares = hn::Add(squares, hn::Add(even, odd));
    }
    const std::int64_t sum = total_of(kInts, sums);
    const auto spread = static_cast<float>(count * total_of(kLongs, squares) - sum * sum);
    const Vector inverse =
        splat((1 << Int8LayerNormCall::kFractionBits) / std::sqrt(spread + call.epsilon));
    for (std::int64_t i = 0; i < count; i += kLanes) {
      const Ints deviations =
          hn::Sub(hn::Mul(load_as_ints(input + i), splat_int(arithmetic::wrap32(count))),
                  splat_int(arithmetic::wrap32(sum)));
      const Ints normalized =
          truncate_in_range(hn::Mul(hn::ConvertTo(kFloats, deviations), inverse));
      store_steps(steps_of_normalized(normalized, hn::LoadU(kInts, call.gains + i),
                                      hn::LoadU(kInts, call.offsets + i)),
                  call.stage, output + i, count - i);
    }
  }
}

}  // namespace

std::int64_t int8_exponentials(const ExponentialsCall& call) {
  if (call.element_bytes == 1) return exponentials_of_row<std::int8_t>(call);
  return exponentials_of_row<std::int16_t>(call);
}

void int8_probabilities(const ProbabilitiesCall& call) {
  if (call.element_bytes == 1) return probabilities_of_rows<std::int8_t>(call);
  probabilities_of_rows<std::int16_t>(call);
}

void int8_layer_norm(const Int8LayerNormCall& call) {
  if (call.element_bytes == 1) return normalize_quantized_rows<std::int8_t>(call);
  normalize_quantized_rows<std::int16_t>(call);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
