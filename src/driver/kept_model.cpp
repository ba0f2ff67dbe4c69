#include "driver/kept_model.h"

#include "cache/graph_record.h"
#include "support/mapped_pages.h"

namespace strop::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGraphKind = "graph";

using DataDigests = std::map<std::string, cache::Digest>;

cache::Digest digest_of_file(const MappedFile& file) {
  const cache::Digest digest = cache::digest_of(file.bytes());
  release_mapped_pages(file.bytes());
  return digest;
}

}  // namespace

ModelKeeper::ModelKeeper(const fs::path& folder, const MappedFile& file,
                         const formats::ReadOptions& reading, const StatePairs& states)
    : model_folder_(reading.path.parent_path()), files_(folder, reading.path) {
  // The binding stops compiling when readers get a new option, which the key must then hold too.
  const auto& [shapes, constants, path, signature, outputs] = reading;
  const auto options = std::tie(shapes, constants, signature, outputs, states);
  key_ = cache::Writer().write(options, digest_of_file(file)).digest();

  // Records are named after the file's path, so that a new version of it replaces them. A pipe or
  // bytes in memory have no lasting path, and theirs are named after their contents.
  std::error_code ignored;
  files_ = fs::is_regular_file(path, ignored)
               ? files_.variant(fs::absolute(path, ignored).lexically_normal().string(), options)
               : files_.variant(key_);
}

std::optional<KeptModel> ModelKeeper::find() {
  const std::shared_ptr<const cache::StoredRecord> record = files_.find(kGraphKind, key_);
  if (record == nullptr) return std::nullopt;
  cache::Reader reader(*record);
  for (const auto& [location, digest] : reader.read<DataDigests>()) {
    if (!is_unchanged(location, digest)) return std::nullopt;
  }
  files_.remember(record);
  // The check read every weight, but a plan from the cache reads few of them again.
  for (const cache::Blob& blob : record->blobs) release_mapped_pages(blob.bytes);
  return reader.read<KeptModel>();
}

void ModelKeeper::keep(const KeptModel& model,
                       const std::map<std::string, MappedFile>& data_files) const {
  DataDigests digests;
  for (const auto& [location, file] : data_files) digests[location] = digest_of_file(file);
  files_.keep(kGraphKind, key_, cache::Writer().write(digests, model));
}

// If the file is gone, the reader will say so.
bool ModelKeeper::is_unchanged(const std::string& location, cache::Digest digest) const {
  const fs::path path = model_folder_ / location;
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && digest_of_file(MappedFile(path)) == digest;
}

}  // namespace strop::driver
