#pragma once

// The calls on files that differ between systems. One that fails returns false, nothing, -1 or a
// closed descriptor, and sets `errno`. Files are bytes, and child processes do not inherit them.
// The names /dev/null, /dev/stdin, /dev/stdout and /dev/stderr work on Windows too.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "support/descriptor.h"

namespace strop::os {

/// Opening a named pipe waits for its writer.
Descriptor open_to_read(const std::filesystem::path& path);

/// For a caller that will refuse all but regular files.
Descriptor open_to_read_without_waiting(const std::filesystem::path& path);

/// Makes an empty file, or empties the one that is there.
Descriptor create_file(const std::filesystem::path& path);

bool is_device_or_pipe(const std::filesystem::path& path);
Descriptor open_device_or_pipe(const std::filesystem::path& path);
Descriptor duplicate_standard_output();

struct FileStatus {
  bool is_folder;
  bool is_regular;
  std::int64_t bytes;
};

std::optional<FileStatus> status_of(const Descriptor& file);

/// Both return how many bytes they moved. Reading gives 0 at the end.
std::int64_t read_some(const Descriptor& file, std::span<char> bytes);
std::int64_t write_some(const Descriptor& file, std::string_view bytes);

/// Does what it can. On Windows a file takes its permissions from its folder.
void copy_permissions(const std::filesystem::path& from, const Descriptor& to);

/// Some file systems report a full disk only here.
bool sync_and_close(Descriptor file);

/// Whether the disk, or the user's share of it, is full.
bool is_lack_of_space(const std::error_code& error);

/// In one step, replacing any file at `to`. A folder in the way gives ENOTEMPTY or EEXIST.
bool rename(const std::filesystem::path& from, const std::filesystem::path& to);

/// Keeps the contents of `file` as the new file `backup`, so that `file` can be replaced.
bool back_up(const std::filesystem::path& file, const std::filesystem::path& backup);

/// Swaps two names in one step. Gives ENOSYS or EINVAL where that cannot be done.
bool exchange(const std::filesystem::path& one, const std::filesystem::path& other);

/// The absolute path with every link followed. Its last parts need not exist.
std::optional<std::filesystem::path> resolve(const std::filesystem::path& path);

/// `path` in a form that is equal for all spellings that the system takes for the same name.
std::filesystem::path fold_case(const std::filesystem::path& path);

/// Makes a folder in `parent` whose name starts with `prefix` and was not in use.
std::optional<std::filesystem::path> make_unique_folder(const std::filesystem::path& parent,
                                                        std::string_view prefix);

/// Removes what it can of a folder and its contents. A link goes, and what it leads to stays.
void remove_tree(const std::filesystem::path& folder);

/// Waits until no other process holds `folder`, and holds it until the result is closed.
Descriptor lock_folder(const std::filesystem::path& folder);

}  // namespace strop::os
