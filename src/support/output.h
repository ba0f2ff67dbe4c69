#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace strop {

/// The path "-" means standard output.
inline bool is_standard_output(const std::filesystem::path& path) { return path == "-"; }

struct OutputFile {
  std::filesystem::path path;
  std::string bytes;
};

/// Writes to a temporary name beside `path`, then renames, so a reader sees the old file or the
/// new one, whole. Missing folders are created.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// As `write_file`, but all or none: nothing is renamed until everything is on the disk, and a
/// rename that fails takes back those before it. Only a kill can stop between two, which go in
/// order.
void write_files(std::span<const OutputFile> files);

/// With its missing parents. Fails as `write_file` does.
void create_folder(const std::filesystem::path& folder);

/// Moves `replacement` to `folder`, in one step where the system can. What `folder` held ends up in
/// the parent of `replacement`, for the caller to remove.
void replace_folder(const std::filesystem::path& folder, const std::filesystem::path& replacement);

/// Whether it has the name of one of `write_file`'s temporaries.
bool is_left_by_a_kill(const std::filesystem::path& file);

/// Fails now if `write_file(path, ...)` would fail later for lack of a place or a permission.
void require_writable(const std::filesystem::path& path);

}  // namespace strop
