#pragma once

// Slices whose size is fixed, but whose position is known only at run time. Positions are integer
// terms of one element.

#include "formats/lowering/evaluator.h"
#include "ir/term.h"

namespace strop::formats {

/// What an element of `numbers`, or `end - start`, comes to whatever the model's inputs are, if
/// sums and moves show that. A reader that does not fold constants as it goes gives its
/// `evaluator`.
std::optional<std::int64_t> fixed_element(Term numbers, std::int64_t index,
                                          Evaluator* evaluator = nullptr);
std::optional<std::int64_t> fixed_distance(Term start, Term end, Evaluator* evaluator = nullptr);

/// `count` elements, `step` apart. If one lies outside the axis, the run fails.
Term slice_from(Term x, std::int64_t axis, Term start, std::int64_t count, std::int64_t step = 1);

/// The same, where a negative `start` counts from the end.
Term slice_from_either_end(Term x, std::int64_t axis, Term start, std::int64_t count,
                           std::int64_t step = 1);

/// Python's `x[start:end:step]`. Throws `NotKnown` unless both bounds, or the distance between
/// them, are fixed. Where Python would give a shorter slice than that distance, the run fails.
Term slice_between(Term x, std::int64_t axis, Term start, Term end, std::int64_t step,
                   Evaluator* evaluator = nullptr);

/// x with `updates` written at `starts`, one for each axis, each moved as far as it must to fit.
Term replace_from(Term x, const Terms& starts, Term updates);

}  // namespace strop::formats
