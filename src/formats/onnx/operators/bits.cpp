// Operations on the bits of integers, spelled with arithmetic.

#include "formats/onnx/operators/operators.h"
#include "ir/ops/movement.h"

namespace strop::formats::onnx {
namespace {

Term integer_input(Call& call, size_t index) {
  const Term x = call.input(index);
  require(!x.is_real() && x.dtype() != DType::Bool, "it takes integers, not {}",
          name_of(x.dtype()));
  return x;
}

bool has_sign(Term x) { return range_of(x.dtype()).min < 0; }

// The bits that are not a sign.
int value_bits(Term x) { return bits_of(x.dtype()) - (has_sign(x) ? 1 : 0); }

// 1, 2, 4 and so on. The place of a sign bit is negative, and any beyond it are zero.
Term places_of(Term x, int count) {
  Shape places(count);
  for (int i = 0; i < std::min(count, bits_of(x.dtype())); ++i) {
    places[i] = static_cast<std::int64_t>(std::uint64_t{1} << i);
  }
  return x.emitter().constant(Tensor::of_integers({x.dtype(), {count}}, places));
}

Term complement(Term x) { return x.scalar(has_sign(x) ? -1 : UINT8_MAX) - x; }

// Shifts in copies of the sign, given a function that shifts a number that has none.
template <typename Shift>
Term keeping_sign(Term x, Shift shift) {
  if (!has_sign(x)) return shift(x);
  const Term is_negative = x < 0;
  const Term shifted = shift(where(is_negative, complement(x), x));
  return where(is_negative, complement(shifted), shifted);
}

// Bools along a new last axis, lowest first.
Term each_bit(Term x) {
  const Term column = x.unsqueeze(-1);
  const Term shifted =
      keeping_sign(column, [&](Term y) { return y / places_of(x, value_bits(x)); });
  const Term bits = shifted.apply(Binary::Kind::FloorMod, 2).cast(DType::Bool);
  return has_sign(x) ? concat({bits, column < 0}, -1) : bits;
}

template <Binary::Kind Kind>
Term bitwise(Call& call) {
  const Term x = integer_input(call, 0);
  const Term first = each_bit(x);
  const Term bits = first.apply(Kind, each_bit(integer_input(call, 1)));
  const DType wide = x.dtype() == DType::Int64 ? DType::Int64 : DType::Int32;
  const Term places = places_of(x, bits_of(x.dtype())).cast(wide);
  return (bits.cast(wide) * places)
      .reduce(Reduce::Kind::Sum, {bits.rank() - 1}, false)
      .cast(x.dtype());
}

Term bitwise_not(Call& call) { return complement(integer_input(call, 0)); }

// A shift by a negative amount, or by the whole width or more, moves all bits out.
Term bit_shift(Call& call) {
  const Term x = integer_input(call, 0);
  const Term amount = integer_input(call, 1).cast(DType::Int64);
  const int width = bits_of(x.dtype());
  const Term capped = amount.apply(Binary::Kind::Min, width);
  const Term steps = where(amount < 0, amount.scalar(width), capped);
  const Term factor = places_of(x, width + 1).apply(Gather{0}, {steps});
  if (call.text("direction") == "LEFT") return x * factor;

  call.expect("direction", "RIGHT");
  const Term keeps_any = factor > 0;
  const Term divisor = where(keeps_any, factor, x.scalar(1));
  return keeping_sign(x, [&](Term y) {
    const Term quotient = y / divisor;
    return where(keeps_any, quotient, x.scalar(0));
  });
}

constexpr auto kBitOperators = std::to_array<OnnxOperator>({
    {"BitShift", bit_shift},
    {"BitwiseAnd", bitwise<Binary::Kind::And>},
    {"BitwiseNot", bitwise_not},
    {"BitwiseOr", bitwise<Binary::Kind::Or>},
    {"BitwiseXor", bitwise<Binary::Kind::Xor>},
});

}  // namespace

OnnxFamily bit_operators() { return kBitOperators; }

}  // namespace strop::formats::onnx
