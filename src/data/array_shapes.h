#pragma once

// Which shapes of an array a port takes, and what to tell the user of any other.

#include <cstdint>
#include <optional>
#include <string>

#include "ir/shape.h"

namespace strop::data {

/// Whether an array is one call's tensor. Axes of size 1 may be missing, or added.
bool is_one_call(const Shape& array, const Shape& port);

/// How many calls an array holds: one; several on a new first axis; or several whole batches.
std::optional<std::int64_t> calls_in(const Shape& array, const Shape& port);

/// "It has its channels last... transpose(0, 3, 1, 2)", if that would make it hold calls.
std::optional<std::string> advice_to_transpose(const Shape& array, const Shape& port);

/// The one axis along which the array is longer than the port, as a recording is.
std::optional<size_t> longer_axis(const Shape& array, const Shape& port);

/// The way out for an array that holds no whole calls. It is `otherwise` if there is no better.
std::string advice_on_shape(const Shape& array, const Shape& port, const std::string& otherwise);

}  // namespace strop::data
