#pragma once

// Writes a package over an older one, and loses nothing that the user made.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "results/compiled.h"
#include "support/output.h"

namespace strop::driver {

class PackageFolder {
 public:
  /// The file that lists what strop wrote, with a digest of each.
  static constexpr std::string_view kInventory = "strop-package.json";

  /// Reads the inventory, if there is one. The folder need not exist.
  explicit PackageFolder(std::filesystem::path folder);

  /// Writes `files`, whose paths start in the folder, all or none, and removes what is left of the
  /// older package. Fails rather than replace a file that strop did not write, or that was edited
  /// since. An edited manifest or example stays if strop has nothing new for it. Returns the files
  /// that it wrote, and lists in `package` those that it removed or kept.
  std::vector<OutputFile> write(std::vector<OutputFile> files, CompiledPackage& package) const;

 private:
  bool stays_as_edited(const OutputFile& file, const std::string& digest) const;
  void remove_with_empty_folders(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  std::map<std::string, std::string> digests_;  ///< By the path in the folder.
};

}  // namespace strop::driver
