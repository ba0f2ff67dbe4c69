#pragma once

#include <fmt/core.h>

#include <string_view>

#include "strop/error.h"

namespace strop {

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

/// Throws an `Error`. Say what is wrong and what to do about it; callers add the file and place.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... arguments) {
  throw_error(format, fmt::make_format_args(arguments...));
}

/// Fails unless `condition` holds. The arguments are evaluated either way.
template <typename... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... arguments) {
  if (!condition) throw_error(format, fmt::make_format_args(arguments...));
}

/// For what no input should be able to cause.
[[noreturn]] void fail_internally(std::string_view what);

/// Runs `action`, and puts "`place`: " before the message of any `Error` that it throws.
template <typename Action>
decltype(auto) with_context(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

/// Tells the user, on standard error, of something that does not stop the job.
void warn(std::string_view message);

}  // namespace strop
