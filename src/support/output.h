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

/// As `write_file`, but nothing is renamed until everything is written.
void write_files(std::span<const OutputFile> files);

/// Fails now if `write_file(path, ...)` would fail later for lack of a place or a permission.
void require_writable(const std::filesystem::path& path);

}  // namespace strop
