#pragma once

#include <string>
#include <string_view>

namespace strop {

/// `word` as one argument for a POSIX shell.
std::string shell_quoted(std::string_view word);

}  // namespace strop
