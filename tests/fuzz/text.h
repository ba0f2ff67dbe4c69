#pragma once

#include <string>
#include <string_view>

#include "fuzz/chance.h"

namespace strop::fuzz {

/// Changes a number, a line or some bytes. JSON mostly stays JSON.
void mutate_text(std::string& text, Chance& chance);

/// Copies a few lines of `other` in between those of `text`.
void splice_lines(std::string& text, std::string_view other, Chance& chance);

}  // namespace strop::fuzz
