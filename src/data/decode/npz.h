#pragma once

// NumPy's archives of arrays, through libzip.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/shape.h"

struct zip;

namespace strop::data {

bool starts_as_zip(std::string_view file);

/// Unpacks only what is asked for, so an array that strop cannot read harms no other.
class Npz {
 public:
  /// `file` must outlive this.
  explicit Npz(std::string_view file);

  /// In the archive's order.
  const std::vector<std::string>& keys() const { return keys_; }

  /// `key`, if the archive has it.
  std::string checked(const std::string& key) const;

  /// The key of the one array whose shape `suits`. Otherwise it fails, and says how to choose one
  /// of the file at `path`. `purpose` completes "arrays that may".
  std::string only_key(const std::string& path, std::string_view purpose,
                       const std::function<bool(const Shape&)>& suits) const;

  /// Leaves an array out of the keys.
  void forget(const std::string& key) { std::erase(keys_, key); }

  /// The bytes of that array's `.npy` file.
  std::string unpack(const std::string& key) const;

 private:
  std::optional<Shape> shape_of(const std::string& key) const;
  std::string first_bytes(const std::string& key, std::uint64_t most) const;

  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::vector<std::string> keys_;
};

}  // namespace strop::data
