#include "support/error.h"

#include <cstdio>

#include "support/progress.h"
#include "support/text.h"

namespace strop {

void throw_error(fmt::string_view format, fmt::format_args arguments) {
  throw Error(fmt::vformat(format, arguments));
}

void fail_internally(std::string_view what) {
  fail("internal error: {}. This is a bug in strop; please report it with the model", what);
}

void warn(std::string_view message) {
  clear_progress();
  fmt::print(stderr, "strop: warning: {}\n", printable_lines(message));
}

}  // namespace strop
