#include "formats/onnx/external_data.h"

#include <algorithm>

#include "ir/allowance.h"
#include "ir/limits.h"
#include "support/error.h"
#include "support/os/files.h"

namespace strop::formats::onnx {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) { return os::resolve(path).value_or(fs::path()); }

bool lies_below(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

const MappedFile& ExternalData::open(const std::string& location) {
  const fs::path path = resolve(location);
  const auto [entry, is_new] = files_.try_emplace(path, path, access_);
  if (is_new) Allowance::raise(limits::kMaxGrowthFactor * std::ssize(entry->second.bytes()));
  opened_.try_emplace(location, entry->second);
  return entry->second;
}

fs::path ExternalData::resolve(const std::string& location) const {
  std::error_code ignored;
  require(fs::is_regular_file(model_, ignored),
          "its data is in the file '{}', so the model must be read from a file too", location);
  const auto require_inside = [&](bool condition) {
    require(condition,
            "its data '{}' lies outside the model's folder. Save the model with its data",
            location);
  };
  const fs::path relative = location;
  require_inside(!relative.has_root_path() && std::ranges::count(relative, "..") == 0);

  const fs::path folder = resolved(fs::absolute(model_, ignored).parent_path());
  fs::path file = resolved(folder / relative);
  require(fs::is_regular_file(file, ignored), "its data '{}' is missing. Put it beside the model",
          location);

  // In a download cache the model and its data are both links, into one other folder.
  const fs::path linked_folder = resolved(model_).parent_path();
  require_inside(lies_below(file, folder) || file.parent_path() == linked_folder);
  return file;
}

}  // namespace strop::formats::onnx
