#pragma once

// Where data comes from, as users write it, and what kind of file that is.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace strop::data {

struct Source {
  /// [NAME=]PATH[:KEY]. A path with `=` or `:` in it is taken whole if there is such a file.
  static Source parse(const std::string& argument);

  /// For messages.
  std::string name() const { return key.empty() ? path : path + ":" + key; }

  std::string path;  ///< A file or a folder. For an `array`, what to call it.
  std::string key;   ///< One array of a .npz file.
  std::string port;  ///< The input or output that it is for. Empty if its position says that.
  std::optional<Tensor> array;     ///< Set if the data is in memory.
  std::vector<std::string> texts;  ///< Likewise, for labels that are names.
};

enum class FileKind { Array, Archive, Sound, Image, Table };

/// By the first bytes. Where those tell nothing the suffix does, so that the right reader
/// complains.
FileKind kind_of(std::string_view path, std::string_view file);

/// "an image".
std::string_view name_of(FileKind kind);

}  // namespace strop::data
