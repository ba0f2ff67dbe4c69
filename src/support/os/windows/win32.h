#pragma once

// The Windows API, and what the files of this folder need to speak to it.

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

namespace strop::os {

struct CloseHandleOnce {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseHandleOnce>;

/// Null for both of the values by which Windows reports a failure.
inline Handle own(HANDLE handle) {
  return Handle(handle != INVALID_HANDLE_VALUE ? handle : nullptr);
}

HANDLE handle_of(int descriptor);

std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);

/// Sets `errno` to the nearest match for the last error, and returns `succeeded`.
bool with_errno(bool succeeded);

/// Calls a function that fills a buffer and returns the text's length, or the size that it needs.
template <typename Fill>
std::wstring text_from(Fill fill) {
  std::wstring text(MAX_PATH, L'\0');
  while (true) {
    const size_t room = text.size();
    text.resize(fill(text.data(), static_cast<DWORD>(room)));
    if (text.size() <= room) return text;
  }
}

}  // namespace strop::os
