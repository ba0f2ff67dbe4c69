#include "support/error.h"

namespace strop {

void throw_error(fmt::string_view format, fmt::format_args arguments) {
  throw Error(fmt::vformat(format, arguments));
}

void fail_internally(std::string_view what) {
  fail("internal error: {}. This is a bug in strop; please report it with the model", what);
}

}  // namespace strop
