#pragma once

#include <optional>
#include <string_view>

#include "formats/pt2/call.h"

namespace strop::formats::pt2 {

/// Whether `target` gives a Python number, as the arithmetic on dynamic sizes does.
bool is_symbolic(std::string_view target);

/// A number that depends on the elements of an input is a term without axes.
std::variant<Number, Term> evaluate_symbolic(std::string_view target, Call& call);

}  // namespace strop::formats::pt2
