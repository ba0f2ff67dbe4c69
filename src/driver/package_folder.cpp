#include "driver/package_folder.h"

#include <nlohmann/json.hpp>
#include <optional>

#include "runs/digest.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace strop::driver {
namespace {

constexpr int kInventoryFormat = 1;

// Git on Windows changes the ends of lines, which is no edit.
std::string digest_of_lines(std::string_view text) {
  return fmt::format("{:016x}", runs::digest(replace_all(text, "\r\n", "\n")));
}

std::optional<std::string> digest_on_disk(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  return digest_of_lines(MappedFile(file, FileAccess::Copy).text());
}

// Under a second spelling, a file of the new package would be removed as one of the old.
bool is_plain_path_inside(const std::string& text) {
  const std::filesystem::path path(text);
  return !path.empty() && !path.has_root_path() && *path.begin() != ".." &&
         path.lexically_normal().generic_string() == text;
}

}  // namespace

PackageFolder::PackageFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
  const std::filesystem::path path = folder_ / kInventory;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  const auto require_sound = [&](bool is_sound) {
    require(is_sound,
            "{}: it is damaged, so strop cannot tell which files are yours. Restore it, or write "
            "the package into a new folder",
            path.string());
  };
  auto inventory = nlohmann::json::parse(MappedFile(path, FileAccess::Copy).text(), nullptr,
                                         /*allow_exceptions=*/false);
  require_sound(inventory.is_object() && inventory["format"].is_number_unsigned());
  require(inventory["format"] <= kInventoryFormat,
          "{}: it has format {}, and this strop reads format {}. Use a newer strop", path.string(),
          inventory["format"].dump(), kInventoryFormat);
  require_sound(inventory["files"].is_object());
  for (const auto& entry : inventory["files"].items()) {
    require_sound(entry.value().is_string() && is_plain_path_inside(entry.key()));
    digests_.emplace(entry.key(), entry.value());
  }
}

// A file that is already the new one may be from a run that was killed before its inventory.
bool PackageFolder::stays_as_edited(const OutputFile& file, const std::string& digest) const {
  const std::filesystem::path path = folder_ / file.path;
  const std::optional<std::string> present = digest_on_disk(path);
  if (!present || present == digest) return false;
  const auto previous = digests_.find(file.path.generic_string());
  require(previous != digests_.end(),
          "{}: the package would replace this, and strop did not write it. Nothing was written; "
          "give the package a folder of its own",
          path.string());
  if (present == previous->second) return false;
  // Edited code would not be the code that was verified.
  require(previous->second == digest && *file.path.begin() != "src",
          "{}: the package would replace this, and it has been edited. Nothing was written; move "
          "it away, or delete it",
          path.string());
  return true;
}

void PackageFolder::remove_with_empty_folders(const std::filesystem::path& file) const {
  std::error_code error;
  std::filesystem::remove(folder_ / file, error);
  require(!error, "{}: cannot remove this part of the previous package: {}. Delete it yourself",
          (folder_ / file).string(), error.message());
  for (auto parent = file.parent_path(); !parent.empty(); parent = parent.parent_path()) {
    if (std::filesystem::is_symlink(folder_ / parent, error)) return;
    if (!std::filesystem::remove(folder_ / parent, error)) return;
  }
}

std::vector<OutputFile> PackageFolder::write(std::vector<OutputFile> files,
                                             CompiledPackage& package) const {
  std::map<std::string, std::string> digests;
  std::vector<OutputFile> written;
  for (OutputFile& file : files) {
    const std::string& digest = digests[file.path.generic_string()] = digest_of_lines(file.bytes);
    if (stays_as_edited(file, digest)) {
      package.kept.push_back(folder_ / file.path);
    } else {
      written.push_back({folder_ / file.path, std::move(file.bytes)});
    }
  }
  const nlohmann::ordered_json inventory = {{"format", kInventoryFormat}, {"files", digests}};
  written.push_back({folder_ / kInventory, inventory.dump(2) + "\n"});

  const DeferredInterrupts finish_first;
  write_files(written);
  for (const auto& [path, digest] : digests_) {
    const std::optional<std::string> present =
        digests.contains(path) ? std::nullopt : digest_on_disk(folder_ / path);
    if (!present) continue;
    if (present == digest) remove_with_empty_folders(path);
    (present == digest ? package.removed : package.kept).push_back(folder_ / path);
  }
  return written;
}

}  // namespace strop::driver
