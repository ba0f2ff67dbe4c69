#pragma once

// A float16 model is computed in float32, and takes and gives float32.

#include "formats/lowering/elements.h"
#include "ir/term.h"

namespace strop::formats {

/// Tells the user so. Call it once for a model.
void warn_of_float16();

/// The nearest float16 numbers, as float32.
Term rounded_to_float16(Term x);

/// What a cast between two float types makes of `x`. It changes nothing, unless it undoes a cast
/// to float16: the only purpose of such a pair is to round.
Term between_float_types(Term x, const StoredType& from, const StoredType& to);

}  // namespace strop::formats
