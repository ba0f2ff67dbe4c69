#include "data/source.h"

#include <filesystem>

#include "data/decode/image.h"
#include "data/decode/npz.h"
#include "data/decode/sound.h"
#include "support/text.h"

namespace strop::data {

Source Source::parse(const std::string& argument) {
  const auto exists = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  Source source = {argument};
  // A key may hold a colon too, as TensorFlow's names do.
  constexpr std::string_view kArchive = ".npz";
  if (const size_t suffix = argument.find(std::string(kArchive) + ':');
      suffix != std::string::npos && !exists(argument)) {
    source.path = argument.substr(0, suffix + kArchive.size());
    source.key = argument.substr(source.path.size() + 1);
  }
  if (const size_t equals = source.path.find('=');
      equals != std::string::npos && !exists(source.path)) {
    source.port = source.path.substr(0, equals);
    source.path.erase(0, equals + 1);
  }
  return source;
}

FileKind kind_of(std::string_view path, std::string_view file) {
  if (file.starts_with("\x93NUMPY")) return FileKind::Array;
  if (starts_as_zip(file)) return FileKind::Archive;
  if (starts_as_wav(file)) return FileKind::Sound;
  if (starts_as_image(file)) return FileKind::Image;
  const std::string suffix = upper_case(std::filesystem::path(path).extension().string());
  if (suffix == ".NPY") return FileKind::Array;
  if (suffix == ".NPZ") return FileKind::Archive;
  if (suffix == ".WAV") return FileKind::Sound;
  if (suffix == ".PNG" || suffix == ".JPG" || suffix == ".JPEG") return FileKind::Image;
  return FileKind::Table;
}

std::string_view name_of(FileKind kind) {
  switch (kind) {
    case FileKind::Array: return "an array";
    case FileKind::Archive: return "an archive of arrays";
    case FileKind::Sound: return "sound";
    case FileKind::Image: return "an image";
    case FileKind::Table: break;
  }
  return "text or of no known kind";
}

}  // namespace strop::data
