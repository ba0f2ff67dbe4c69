#pragma once

// Numbers as spreadsheets write them.

#include <optional>
#include <string_view>

#include "data/options.h"

namespace strop::data {

/// The other mark may group thousands. NaN, infinities, true and false count as numbers.
std::optional<double> number_in(std::string_view cell, DecimalMark mark);

/// Whether it is one with either mark.
bool is_number(std::string_view cell);

}  // namespace strop::data
