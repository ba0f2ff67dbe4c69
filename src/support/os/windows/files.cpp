#include "support/os/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <vector>

#include "support/os/windows/win32.h"

strop::Descriptor::~Descriptor() {
  if (is_open()) _close(number_);
}

namespace strop::os {
namespace {

namespace fs = std::filesystem;

// As elsewhere, an open file does not keep others from renaming or removing it.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t kMostBytesAtOnce = 16 << 20;

// After one of these, a full name may be longer than MAX_PATH whatever the system's settings.
constexpr std::wstring_view kLongLocal = LR"(\\?\)";
constexpr std::wstring_view kLongShare = LR"(\\?\UNC\)";
constexpr std::wstring_view kShare = LR"(\\)";

Descriptor as_descriptor(HANDLE handle) {
  if (!with_errno(handle != INVALID_HANDLE_VALUE)) return Descriptor();
  Descriptor file(_open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_NOINHERIT));
  if (!file.is_open()) CloseHandle(handle);
  return file;
}

Descriptor duplicate_standard(DWORD stream) {
  const HANDLE self = GetCurrentProcess();
  HANDLE copy = nullptr;
  const bool is_copied =
      DuplicateHandle(self, GetStdHandle(stream), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  return as_descriptor(is_copied ? copy : INVALID_HANDLE_VALUE);
}

std::optional<DWORD> standard_stream_named(const fs::path& path) {
  if (path == "/dev/stdin") return STD_INPUT_HANDLE;
  if (path == "/dev/stdout") return STD_OUTPUT_HANDLE;
  if (path == "/dev/stderr") return STD_ERROR_HANDLE;
  return std::nullopt;
}

// Without the flag for backups, a folder cannot be opened.
Descriptor open_file(const fs::path& path, DWORD access, DWORD disposition) {
  if (const std::optional<DWORD> stream = standard_stream_named(path)) {
    return duplicate_standard(*stream);
  }
  return as_descriptor(CreateFileW(path == "/dev/null" ? L"NUL" : path.c_str(), access, kShareAll,
                                   nullptr, disposition, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::wstring full_name_of(const fs::path& path) {
  return text_from([&](wchar_t* text, DWORD size) {
    return GetFullPathNameW(path.c_str(), size, text, nullptr);
  });
}

// Empty if there is no such file. Some drivers cannot tell a final name, and have no links either.
std::wstring final_name_of(const fs::path& path) {
  const Descriptor file = open_file(path, 0, OPEN_EXISTING);
  if (!file.is_open()) return {};
  const std::wstring name = text_from([&](wchar_t* text, DWORD size) {
    return GetFinalPathNameByHandleW(handle_of(file.get()), text, size, 0);
  });
  if (name.starts_with(kLongShare)) return std::wstring(kShare) + name.substr(kLongShare.size());
  return name.starts_with(kLongLocal) ? name.substr(kLongLocal.size()) : path.native();
}

std::wstring long_name_of(const fs::path& path) {
  std::wstring name = full_name_of(path);
  if (name.empty() || name.starts_with(kLongLocal)) return name;
  if (name.starts_with(kShare)) return name.replace(0, kShare.size(), kLongShare);
  return name.insert(0, kLongLocal);
}

std::vector<std::wstring> entries_of(const std::wstring& folder) {
  std::vector<std::wstring> entries;
  WIN32_FIND_DATAW entry = {};
  const HANDLE search = FindFirstFileW((folder + LR"(\*)").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return entries;
  do {
    const std::wstring name = entry.cFileName;
    if (name != L"." && name != L"..") entries.push_back(folder + L'\\' + name);
  } while (FindNextFileW(search, &entry));
  FindClose(search);
  return entries;
}

// Symbolic links and junctions are reparse points.
void remove_with_contents(const std::wstring& name) {
  const DWORD attributes = GetFileAttributesW(name.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return;
  const auto is = [&](DWORD attribute) { return (attributes & attribute) != 0; };
  if (is(FILE_ATTRIBUTE_DIRECTORY) && !is(FILE_ATTRIBUTE_REPARSE_POINT)) {
    std::ranges::for_each(entries_of(name), remove_with_contents);
  }
  if (is(FILE_ATTRIBUTE_READONLY)) SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);
  (is(FILE_ATTRIBUTE_DIRECTORY) ? RemoveDirectoryW : DeleteFileW)(name.c_str());
}

}  // namespace

Descriptor open_to_read(const fs::path& path) {
  return open_file(path, GENERIC_READ, OPEN_EXISTING);
}

Descriptor open_to_read_without_waiting(const fs::path& path) { return open_to_read(path); }

Descriptor create_file(const fs::path& path) {
  return open_file(path, GENERIC_WRITE, CREATE_ALWAYS);
}

// Names such as NUL and CON expand to the devices' folder, where named pipes are too.
bool is_device_or_pipe(const fs::path& path) {
  return path == "/dev/null" || standard_stream_named(path) ||
         full_name_of(path).starts_with(LR"(\\.\)");
}

Descriptor open_device_or_pipe(const fs::path& path) {
  return open_file(path, GENERIC_WRITE, OPEN_EXISTING);
}

Descriptor duplicate_standard_output() { return duplicate_standard(STD_OUTPUT_HANDLE); }

std::optional<FileStatus> status_of(const Descriptor& file) {
  if (!file.is_open()) return std::nullopt;
  const HANDLE handle = handle_of(file.get());
  if (GetFileType(handle) != FILE_TYPE_DISK) return FileStatus{false, false, 0};
  BY_HANDLE_FILE_INFORMATION facts = {};
  if (!with_errno(GetFileInformationByHandle(handle, &facts))) return std::nullopt;
  const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{is_folder, !is_folder,
                    std::int64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow};
}

std::int64_t read_some(const Descriptor& file, std::span<char> bytes) {
  DWORD count = 0;
  const bool is_read = ReadFile(handle_of(file.get()), bytes.data(),
                                std::min(bytes.size(), kMostBytesAtOnce), &count, nullptr);
  return with_errno(is_read || GetLastError() == ERROR_BROKEN_PIPE) ? std::int64_t{count} : -1;
}

std::int64_t write_some(const Descriptor& file, std::string_view bytes) {
  DWORD count = 0;
  const bool is_written = WriteFile(handle_of(file.get()), bytes.data(),
                                    std::min(bytes.size(), kMostBytesAtOnce), &count, nullptr);
  return with_errno(is_written) ? std::int64_t{count} : -1;
}

void copy_permissions(const fs::path& /*from*/, const Descriptor& /*to*/) {}

// An invalid function means that this file system cannot sync.
bool sync_and_close(Descriptor file) {
  const bool is_synced =
      FlushFileBuffers(handle_of(file.get())) || GetLastError() == ERROR_INVALID_FUNCTION;
  return with_errno(is_synced) && _close(file.release()) == 0;
}

bool is_lack_of_space(const std::error_code& error) {
  return error == std::errc::no_space_on_device;
}

// A file that is open cannot be replaced, and a virus scanner opens each new one for a moment.
bool rename(const fs::path& from, const fs::path& to) {
  constexpr DWORD kLongestPauseMs = 512;
  if (std::error_code ignored; fs::is_directory(to, ignored)) {
    errno = EEXIST;
    return false;
  }
  for (DWORD pause = 1;; pause *= 2) {
    if (with_errno(MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING))) return true;
    if (errno != EACCES || pause > kLongestPauseMs) return false;
    Sleep(pause);
  }
}

// FAT has no hard links, and one to a file that is open or read-only could not be removed again.
bool back_up(const fs::path& file, const fs::path& backup) {
  return with_errno(CopyFileW(file.c_str(), backup.c_str(), /*bFailIfExists=*/TRUE) &&
                    SetFileAttributesW(backup.c_str(), FILE_ATTRIBUTE_NORMAL));
}

bool exchange(const fs::path& /*one*/, const fs::path& /*other*/) {
  errno = ENOSYS;
  return false;
}

// The C++ library of mingw-w64 follows no links, and spoils the names of network shares.
std::optional<fs::path> resolve(const fs::path& path) {
  const fs::path full = full_name_of(path);
  if (!with_errno(!full.empty())) return std::nullopt;
  if (std::wstring name = final_name_of(full); !name.empty()) return name;
  if (!full.has_relative_path()) return full;
  const std::optional<fs::path> parent = resolve(full.parent_path());
  return parent ? *parent / full.filename() : full;
}

fs::path fold_case(const fs::path& path) {
  std::wstring name = path.native();
  CharUpperBuffW(name.data(), name.size());
  return name;
}

std::optional<fs::path> make_unique_folder(const fs::path& parent, std::string_view prefix) {
  std::random_device random;
  while (true) {
    const fs::path folder = parent / fmt::format("{}{:08x}", prefix, random());
    if (with_errno(CreateDirectoryW(folder.c_str(), nullptr))) return folder;
    if (errno != EEXIST) return std::nullopt;
  }
}

// The C++ library of mingw-w64 takes a link for a folder, and would empty the one that it leads to.
void remove_tree(const fs::path& folder) { remove_with_contents(long_name_of(folder)); }

// Only files can be locked.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock = open_file(folder / ".lock", GENERIC_WRITE, OPEN_ALWAYS);
  OVERLAPPED start = {};
  if (lock.is_open()) LockFileEx(handle_of(lock.get()), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &start);
  return lock;
}

}  // namespace strop::os
