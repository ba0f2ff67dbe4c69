#include "support/os/environment.h"

#include "support/os/windows/win32.h"
#include "support/text.h"

namespace strop::os {

// The C library's copy of the environment is not in UTF-8, and Python changes another one.
std::optional<std::string> variable(const std::string& name) {
  const std::wstring wide_name = to_utf16(name);
  if (GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0) == 0) return std::nullopt;
  return to_utf8(text_from([&](wchar_t* text, DWORD size) {
    return GetEnvironmentVariableW(wide_name.c_str(), text, size);
  }));
}

void unset_variable(const std::string& name) {
  SetEnvironmentVariableW(to_utf16(name).c_str(), nullptr);
}

std::map<std::string, std::string> all_variables() {
  const std::unique_ptr<wchar_t, BOOL (*)(wchar_t*)> block(GetEnvironmentStringsW(),
                                                           FreeEnvironmentStringsW);
  std::map<std::string, std::string> variables;
  for (const wchar_t* entry = block.get(); *entry != L'\0'; entry += wcslen(entry) + 1) {
    // Those without a name hold each drive's current folder.
    const std::string text = to_utf8(entry);
    if (text.starts_with('=')) continue;
    variables.emplace(upper_case(text.substr(0, text.find('='))),
                      text_after(text, "=").value_or(""));
  }
  return variables;
}

std::filesystem::path temporary_folder() {
  const std::string folder = variable("TMPDIR").value_or("");
  if (!folder.empty()) return folder;
  return text_from([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); });
}

std::filesystem::path cache_folder() {
  const std::string cache = variable("XDG_CACHE_HOME").value_or("");
  return cache.empty() ? variable("LOCALAPPDATA").value_or("") : cache;
}

std::int64_t process_id() { return GetCurrentProcessId(); }

}  // namespace strop::os
