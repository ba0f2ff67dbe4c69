#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/mapped_file.h"

namespace strop::formats::onnx {

/// The files in which a model keeps its large tensors.
class ExternalData {
 public:
  /// `model` is the model's path, or empty if it has none.
  ExternalData(std::filesystem::path model, FileAccess access)
      : model_(std::move(model)), access_(access) {}

  /// Fails unless `location` leads to a regular file in or below the model's folder.
  const MappedFile& open(const std::string& location);

  /// By location.
  const std::map<std::string, MappedFile>& opened() const { return opened_; }

 private:
  std::filesystem::path resolve(const std::string& location) const;

  std::filesystem::path model_;
  FileAccess access_;
  std::map<std::filesystem::path, MappedFile> files_;
  std::map<std::string, MappedFile> opened_;
};

}  // namespace strop::formats::onnx
