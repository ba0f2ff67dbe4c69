#include "mcu/package/sdk.h"

#include <algorithm>
#include <array>

#include "mcu/program/files.h"
#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

const std::array<Sdk, 3>& all_sdks() {
  static const std::array<Sdk, 3> sdks = {arduino(), esp_idf(), zephyr()};
  return sdks;
}

// A package's folder is on the include path of code that is not the user's, the SDK's own included.
constexpr auto kLibraryHeaders = std::to_array<std::string_view>(
    {"ALLOCA", "ASSERT",   "COMPLEX", "CTYPE",    "ERRNO",  "FCNTL",     "FEATURES",
     "FENV",   "INTTYPES", "LIMITS",  "LOCALE",   "MALLOC", "NEWLIB",    "PTHREAD",
     "SCHED",  "SETJMP",   "SIGNAL",  "STDALIGN", "STDARG", "STDATOMIC", "STDBOOL",
     "STDIO",  "STRINGS",  "THREADS", "TIME",     "UNISTD", "WCHAR",     "WCTYPE"});

}  // namespace

std::vector<std::string> sdk_names() {
  std::vector<std::string> names;
  for (const Sdk& sdk : all_sdks()) names.emplace_back(sdk.name);
  return names;
}

const Sdk& find_sdk(std::string_view name) {
  for (const Sdk& sdk : all_sdks()) {
    if (sdk.name == name) return sdk;
  }
  fail("--package: there is no '{}'. {}", printable(name), choose_from(sdk_names(), name));
}

// Capitals are compared, since most firmware is built where file names have no case.
void require_name_for(const Sdk& sdk, std::string_view name) {
  const std::string capitals = macro_prefix_of(name);
  require(std::ranges::count(kLibraryHeaders, capitals) == 0 &&
              std::ranges::count(sdk.headers, capitals) == 0,
          "--name '{0}': in {1}, {0}.h would hide a header of the SDK. Choose another name", name,
          sdk.kind);
  constexpr size_t kLongestLibraryName = 63;  // Arduino's limit.
  require(name.size() <= kLongestLibraryName,
          "--name '{}' is too long for a package. Use {} characters at most", name,
          kLongestLibraryName);
}

}  // namespace strop::mcu
