#pragma once

#include <string>
#include <string_view>

#include "runs/run.h"

namespace strop::runs {

inline constexpr std::string_view kMask = "***";

/// `value`, masked if it or `name` looks like a secret.
std::string masked_value(std::string_view name, std::string_view value);

/// Masks tokens, passwords in URLs, and the values of secret variables and flags in a command line.
/// The secrets in `unmasked` are masked wherever they stand, since a shell may have put them there.
std::string masked_command(std::string_view command, const Variables& unmasked = {});

/// Masks each value, and any copy of a secret inside another.
Variables masked_variables(const Variables& unmasked);

/// Parses what `env` prints. Nothing is masked yet.
Variables parse_variables(std::string_view text);

/// As `env` prints them.
std::string to_text(const Variables& variables);

}  // namespace strop::runs
