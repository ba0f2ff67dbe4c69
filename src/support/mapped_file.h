#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace strop {

/// A mapped file is quicker to open, but must not be written to while it is in use.
enum class FileAccess { Map, Copy };

/// Read-only bytes that stay valid for as long as any copy of this, or of `owner()`, lives.
class MappedFile {
 public:
  /// What cannot be mapped, such as a pipe, is always copied. Errors name the path.
  explicit MappedFile(const std::filesystem::path& path, FileAccess access = FileAccess::Map);

  /// A copy of bytes that are already in memory, aligned for any scalar type.
  static MappedFile copy_of(std::string_view bytes);

  std::span<const std::byte> bytes() const { return {data_.get(), size_}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_.get()), size_}; }
  std::shared_ptr<const void> owner() const { return data_; }
  FileAccess access() const { return access_; }

 private:
  MappedFile() = default;

  std::shared_ptr<const std::byte> data_;
  size_t size_ = 0;
  FileAccess access_ = FileAccess::Copy;
};

}  // namespace strop
