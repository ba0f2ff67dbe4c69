#include "cpu/providers/native/simd/elementwise.h"

#include <algorithm>

#include "cpu/providers/native/simd/entry_points.h"
#include "cpu/providers/native/simd/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector hard_sigmoid(Vector x) {
  return clamp(hn::MulAdd(x, splat(1.0F / 6), splat(0.5F)), 0, 1);
}

template <size_t Count>
HWY_INLINE Bundle<Count> gelu_by_tanh(const Bundle<Count>& x) {
  constexpr float kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr float kStretch[] = {1, 0.044715F};
  return gate(x, times(x, polynomial(times(x, x), kStretch)), 2 * kRootOfTwoOverPi);
}

HWY_INLINE Vector below_zero(Vector x, Vector replacement) {
  return hn::IfThenElse(x < splat(0), replacement, x);
}

// The functions that need no exponential.
template <Unary::Kind Kind>
HWY_INLINE Vector apply_simply(Vector x, Vector alpha) {
  using enum Unary::Kind;
  if constexpr (Kind == Abs) return hn::Abs(x);
  if constexpr (Kind == Neg) return hn::Neg(x);
  if constexpr (Kind == Floor) return hn::Floor(x);
  if constexpr (Kind == Ceil) return hn::Ceil(x);
  if constexpr (Kind == Round) return hn::Round(x);
  if constexpr (Kind == Square) return x * x;
  if constexpr (Kind == Sqrt) return hn::Sqrt(x);
  if constexpr (Kind == Rsqrt) return splat(1) / hn::Sqrt(x);
  if constexpr (Kind == Reciprocal) return splat(1) / x;
  if constexpr (Kind == HardSigmoid) return hard_sigmoid(x);
  if constexpr (Kind == HardSwish) return x * hard_sigmoid(x);
  if constexpr (Kind == LeakyRelu) return below_zero(x, alpha * x);
}

template <Unary::Kind Kind, size_t Count>
HWY_INLINE Bundle<Count> apply(const Bundle<Count>& x, Vector alpha) {
  using enum Unary::Kind;
  if constexpr (Kind == Exp) {
    // Squaring reaches the very ends of float's range.
    return apply<Square>(exp(x, 0.5F), alpha);
  } else if constexpr (Kind == Erf) {
    return tanh(times(x, erf_stretch(x, 1)));
  } else if constexpr (Kind == Tanh) {
    return tanh(x);
  } else if constexpr (Kind == Sigmoid) {
    return gate(each<Count>([](size_t) HWY_ATTR { return splat(1); }), x, 1);
  } else if constexpr (Kind == Silu) {
    return gate(x, x, 1);
  } else if constexpr (Kind == Gelu) {
    return gate(x, times(x, erf_stretch(x, 0.5F)), std::numbers::sqrt2_v<float>);
  } else if constexpr (Kind == GeluTanh) {
    return gelu_by_tanh(x);
  } else if constexpr (Kind == Elu) {
    const Bundle<Count> curve = exp_minus_one(x, 1);
    return each<Count>([&](size_t i) HWY_ATTR { return below_zero(x[i], alpha * curve[i]); });
  } else {
    return each<Count>([&](size_t i) HWY_ATTR { return apply_simply<Kind>(x[i], alpha); });
  }
}

template <Unary::Kind Kind, size_t Count>
HWY_INLINE void map_vectors(const float* input, float* output, Vector alpha) {
  const Bundle<Count> results =
      apply<Kind>(each<Count>([&](size_t v) HWY_ATTR { return load(input + v * kLanes); }), alpha);
  STROP_UNROLL for (size_t v = 0; v < Count; ++v) store(results[v], output + v * kLanes);
}

template <Unary::Kind Kind>
HWY_NOINLINE HWY_FLATTEN void map_rows(const MapCall& call) {
  constexpr int kBundle = kRegisters == 32 ? 6 : 3;
  const Vector alpha = splat(call.function.alpha);
  const std::int64_t columns = call.columns;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const float* input = call.input + row * call.row_stride;
    float* output = call.output + row * call.row_stride;
    std::int64_t i = 0;
    for (; i + kBundle * kLanes <= columns; i += kBundle * kLanes) {
      map_vectors<Kind, kBundle>(input + i, output + i, alpha);
    }
    for (; i + kLanes <= columns; i += kLanes) map_vectors<Kind, 1>(input + i, output + i, alpha);
    if (i == columns) continue;
    // Past the end may lie another thread's results, or denormals, which are slow.
    const Vector last = hn::IfThenElseZero(hn::FirstN(kFloats, columns - i), load(input + i));
    store_first(kFloats, apply<Kind>(Bundle<1>{last}, alpha)[0], output + i, columns - i);
  }
}

template <int Index = 0>
HWY_INLINE void map_by_kind(const MapCall& call) {
  constexpr auto kKind = static_cast<Unary::Kind>(Index);
  if constexpr (can_map(kKind)) {
    if (call.function.kind == kKind) return map_rows<kKind>(call);
  }
  if constexpr (kKind < Unary::Kind::Not) map_by_kind<Index + 1>(call);
}

template <Binary::Kind Kind>
HWY_INLINE Vector combine(Vector a, Vector b) {
  using enum Binary::Kind;
  if constexpr (Kind == Add) return a + b;
  if constexpr (Kind == Sub) return a - b;
  if constexpr (Kind == Mul) return a * b;
  if constexpr (Kind == Div) return a / b;
  if constexpr (Kind == Min) return hn::IfThenElse(hn::IsNaN(a), a, at_most(a, b));
  if constexpr (Kind == Max) return larger(a, b);
  if constexpr (Kind == SquaredDifference) return (a - b) * (a - b);
  if constexpr (Kind == PRelu) return below_zero(a, a * b);
}

// Reads a row, or one float again and again, without a branch.
class RowReader {
 public:
  HWY_INLINE RowReader(const BinaryCall::Operand& operand, std::int64_t row, float* spare)
      : data_(operand.data + row * operand.row_stride), mask_(operand.is_repeated ? 0 : -1) {
    if (!operand.is_repeated) return;
    store(splat(*data_), spare);
    data_ = spare;
  }

  HWY_INLINE Vector at(std::int64_t column) const { return load(data_ + (column & mask_)); }

 private:
  const float* data_;
  std::int64_t mask_;
};

template <Binary::Kind Kind>
HWY_NOINLINE void combine_rows(const BinaryCall call) {
  const Activation bounds = call.function.activation;
  float spare[2][kLanes];
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const RowReader left(call.left, row, spare[0]);
    const RowReader right(call.right, row, spare[1]);
    float* output = call.output + row * call.columns;
    const auto result_at = [&](std::int64_t i) HWY_ATTR {
      return clamp(combine<Kind>(left.at(i), right.at(i)), bounds.min, bounds.max);
    };
    std::int64_t i = 0;
    for (; i + 2 * kLanes <= call.columns; i += 2 * kLanes) {
      store(result_at(i), output + i);
      store(result_at(i + kLanes), output + i + kLanes);
    }
    for (; i < call.columns; i += kLanes) store_up_to(result_at(i), output + i, call.columns - i);
  }
}

template <int Index = 0>
HWY_INLINE void combine_by_kind(const BinaryCall& call) {
  constexpr auto kKind = static_cast<Binary::Kind>(Index);
  if constexpr (can_combine(kKind)) {
    if (call.function.kind == kKind) return combine_rows<kKind>(call);
  }
  if constexpr (kKind < Binary::Kind::Xor) combine_by_kind<Index + 1>(call);
}

}  // namespace

void map(const MapCall& call) { map_by_kind(call); }

void binary(const BinaryCall& call) { combine_by_kind(call); }

void fill_where(const FillCall& call) {
  constexpr hn::Rebind<std::uint8_t, decltype(kFloats)> kBools;
  constexpr hn::RebindToSigned<decltype(kFloats)> kWideBools;
  const Vector filler = splat(call.filler);
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const std::uint8_t* conditions = call.conditions + row * call.condition_stride;
    float* data = call.data + row * call.row_stride;
    if (call.is_repeated) {
      if ((*conditions != 0) == call.fills_if) std::fill_n(data, call.columns, call.filler);
      continue;
    }
    for (std::int64_t i = 0; i < call.columns; i += kLanes) {
      const auto wide = hn::PromoteTo(kWideBools, hn::LoadU(kBools, conditions + i));
      const auto is_false = hn::RebindMask(kFloats, wide == hn::Zero(kWideBools));
      const Vector old = load(data + i);
      store_up_to(call.fills_if ? hn::IfThenElse(is_false, old, filler)
                                : hn::IfThenElse(is_false, filler, old),
                  data + i, call.columns - i);
    }
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
