#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "support/mapped_file.h"

struct zip;
struct zip_source;

namespace strop::formats::pt2 {

/// A ZIP file as PyTorch writes it: entries are named from below their one root folder.
class Archive {
 public:
  struct Entry {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;  ///< Keeps the bytes alive, also after the archive.

    std::string_view text() const {
      return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }
  };

  explicit Archive(MappedFile file);

  bool contains(const std::string& name) const { return indices_.contains(name); }

  /// Checks the entry's checksum. One that is stored as it is stays in the mapped file.
  const Entry& read(const std::string& name);

 private:
  Entry load(std::uint64_t index);

  MappedFile file_;
  zip_source* source_ = nullptr;  ///< Owned by `zip_`.
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::map<std::string, std::uint64_t> indices_;
  std::map<std::string, Entry> loaded_;
  std::uint64_t bytes_left_;
};

}  // namespace strop::formats::pt2
