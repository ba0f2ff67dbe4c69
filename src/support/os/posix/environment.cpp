#include "support/os/environment.h"

#include <unistd.h>

#include <cstdlib>

#include "support/text.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace strop::os {

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void unset_variable(const std::string& name) { unsetenv(name.c_str()); }

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text_after(text, "=").value_or(""));
  }
  return variables;
}

std::filesystem::path temporary_folder() {
  const std::string folder = variable("TMPDIR").value_or("");
  return folder.empty() ? "/tmp" : folder;
}

std::filesystem::path cache_folder() {
  std::filesystem::path cache = variable("XDG_CACHE_HOME").value_or("");
  const std::filesystem::path home = variable("HOME").value_or("");
  if (cache.empty() && !home.empty()) cache = home / ".cache";
  return cache;
}

std::int64_t process_id() { return getpid(); }

}  // namespace strop::os
