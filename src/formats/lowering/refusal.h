#pragma once

#include <fmt/core.h>

#include "support/error.h"

namespace strop::formats {

/// The model is sound, but uses something that is not implemented. A reader turns this into an
/// `Unsupported` node and goes on, whereas any other `Error` ends the reading.
class Refusal : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
  throw Refusal(fmt::vformat(format, fmt::make_format_args(arguments...)));
}

}  // namespace strop::formats
