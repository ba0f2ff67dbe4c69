#pragma once

#include <string>
#include <string_view>

#include "runs/run.h"

namespace strop::runs {

inline constexpr std::string_view kMask = "***";

/// `value`, masked if it or `name` looks like a secret.
std::string masked_value(std::string_view name, std::string_view value);

/// Masks tokens, passwords in URLs, and the values of secret variables and flags in a command line.
std::string masked_command(std::string_view command);

/// Parses what `env` prints, and masks it.
Variables parse_masked_variables(std::string_view text);

/// As `env` prints them.
std::string to_text(const Variables& variables);

}  // namespace strop::runs
