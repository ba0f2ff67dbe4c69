#pragma once

// What an SDK wants around the C: a manifest, build files and an example.

#include <string>
#include <string_view>
#include <vector>

namespace strop::mcu {

/// In the text, which may be CMake's, a field is written `@field@`:
///
///     name, NAME      the model's name, and that in capitals
///     optimization    the flag that the code was planned for
///     memories        C that defines the self-test's memories
///     handle          the first argument of the self-test
///     stack_bytes     enough stack for the example
///     has_floats      "y" or "n"
struct SdkFile {
  std::string_view path;
  std::string_view text;
};

struct Sdk {
  std::string_view name;        ///< As `--package` takes it.
  std::string_view kind;        ///< "an Arduino library".
  std::string_view how_to_use;  ///< For the report.
  std::vector<SdkFile> files;

  /// Its own headers, in capitals and without ".h". A model of that name would hide one.
  std::vector<std::string_view> headers;

  bool takes_compiler_flags = true;  ///< From the package's build files.
};

Sdk arduino();
Sdk esp_idf();
Sdk zephyr();

std::vector<std::string> sdk_names();

/// Fails, listing the real ones, if there is none of that name.
const Sdk& find_sdk(std::string_view name);

/// Fails unless a package for `sdk` can have that name.
void require_name_for(const Sdk& sdk, std::string_view name);

}  // namespace strop::mcu
