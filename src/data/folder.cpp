#include "data/folder.h"

#include <algorithm>
#include <set>

#include "data/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

namespace fs = std::filesystem;

bool is_litter(const fs::path& path) {
  const std::string name = upper_case(path.filename().string());
  const std::string stem = upper_case(path.stem().string());
  const bool is_notice = (stem == "README" || stem == "LICENSE") &&
                         (name == stem || name.ends_with(".MD") || name.ends_with(".TXT"));
  return is_notice || name.starts_with('.') || name == "THUMBS.DB" || name == "DESKTOP.INI" ||
         name == "__MACOSX" || name.ends_with(":ZONE.IDENTIFIER");
}

class FolderWalk {
 public:
  explicit FolderWalk(std::span<const std::string> others) : others_(others) {}

  void visit(const fs::path& folder, const std::string& subfolder, int depth) {
    require(
        depth <= kMaxFolderDepth,
        "{}: folders may nest {} deep, which is the limit. Remove any link that leads in a circle",
        folder.string(), kMaxFolderDepth);
    for (const fs::path& path : sorted_entries(folder)) {
      const std::string name = path.filename().string();
      std::error_code error;
      const fs::file_status status = fs::status(path, error);
      if (is_litter(path) || is_other(path)) {
        litter_.insert(name);
      } else if (fs::is_directory(status)) {
        if (depth == 0) result_.subfolders.push_back(name);
        visit(path, depth == 0 ? name : subfolder, depth + 1);
      } else {
        require(fs::is_regular_file(status), "{}: {}. Move it out of the folder", path.string(),
                error ? "cannot read it: " + error.message() : "this is not a regular file");
        result_.files.push_back({path, subfolder});
      }
    }
  }

  Folder finish() {
    result_.litter.assign(litter_.begin(), litter_.end());
    return std::move(result_);
  }

 private:
  std::vector<fs::path> sorted_entries(const fs::path& folder) {
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (++entries_ > kMaxFolderEntries) {
        fail("{}: a folder of samples may hold {} files, which is the limit. Give a part of it",
             folder.string(), with_commas(kMaxFolderEntries));
      }
      paths.push_back(entry->path());
    }
    require(!error, "{}: cannot read it: {}", folder.string(), error.message());
    // By UTF-8, which orders some characters otherwise than Windows' own UTF-16.
    std::ranges::sort(paths, {}, [](const fs::path& path) { return path.string(); });
    return paths;
  }

  bool is_other(const fs::path& path) const {
    return std::ranges::any_of(others_, [&](const fs::path& other) {
      std::error_code ignored;
      return other.filename() == path.filename() && fs::equivalent(other, path, ignored);
    });
  }

  std::span<const std::string> others_;
  std::int64_t entries_ = 0;
  std::set<std::string> litter_;
  Folder result_;
};

}  // namespace

Folder list_folder(const fs::path& root, std::span<const std::string> others) {
  FolderWalk walk(others);
  walk.visit(root, "", 0);
  Folder folder = walk.finish();
  require(!folder.files.empty(), "{}: the folder holds no samples. Check the path", root.string());
  return folder;
}

}  // namespace strop::data
