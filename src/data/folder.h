#pragma once

// The files of a folder of samples, in the order in which torchvision and Keras list them.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace strop::data {

struct Folder {
  struct File {
    std::filesystem::path path;
    std::string
        subfolder;  ///< The one just below the folder. Empty for a file in the folder itself.
  };

  std::vector<File> files;
  std::vector<std::string> subfolders;  ///< Those just below, also the empty ones.
  std::vector<std::string> litter;      ///< The names of what was skipped, each once.
};

/// Skips hidden files, the litter of file managers, README and LICENSE files, and `others`, which
/// are files that the job reads for another purpose. Fails on a folder without files.
Folder list_folder(const std::filesystem::path& root, std::span<const std::string> others);

}  // namespace strop::data
