#include "formats/lowering/float16.h"

#include <numbers>

#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::formats {

// Spelled only with operators that quantization leaves in float, which would ruin any such formula.
Term rounded_to_float16(Term x) {
  constexpr double kLeastExponent = -14;
  constexpr double kGreatestExponent = 15;
  constexpr double kFractionBits = 10;
  constexpr double kLargest = 65504;

  // The logarithm can be off only next to a power of two, where either step gives that power.
  const Term logarithm =
      x.apply(Unary::Kind::Square).apply(Unary::Kind::Log) / (2 * std::numbers::ln2);
  const Term exponent = logarithm.apply(Unary::Kind::Floor)
                            .cast(DType::Int32)
                            .apply(Binary::Kind::Max, kLeastExponent)
                            .apply(Binary::Kind::Min, kGreatestExponent);
  const Term step =
      x.scalar(2).apply(Binary::Kind::Pow, (exponent - kFractionBits).cast(x.dtype()));
  const Term steps = (x / step).apply(Unary::Kind::Round);
  const Term rounded = steps / step.apply(Unary::Kind::Reciprocal);

  // Dividing by zero gives the infinity of what does not fit.
  const Term fits =
      rounded.apply(Unary::Kind::Square).apply(Binary::Kind::LessOrEqual, kLargest * kLargest);
  return rounded / fits.cast(x.dtype());
}

void warn_of_float16() {
  warn(
      "the model computes in float16. strop computes it in float32, and takes and gives float32, "
      "so results differ by float16's rounding");
}

Term between_float_types(Term x, const StoredType& from, const StoredType& to) {
  if (!x.is_real() || from.is_float16() == to.is_float16()) return x;
  // This cast changes nothing, and the passes drop it. It marks where the model rounds.
  if (to.is_float16()) return x.apply(Cast{DType::Float32});
  const Node* source = x.value().producer();
  return source != nullptr && source->is<Cast>() ? rounded_to_float16(x) : x;
}

}  // namespace strop::formats
