#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "cache/record.h"

namespace strop::cache {

/// One model's files in the folder that `--cache` names: one of each `kind`, which is its
/// extension. A record's `key` is the digest of all that it was made from, apart from the build.
/// Any number of threads and processes may use the files at once.
class ModelCache {
 public:
  /// The files' names start like that of `model`. Fails if `folder` is there, but is no folder.
  ModelCache(const std::filesystem::path& folder, const std::filesystem::path& model);

  /// Files beside these, for the same model under other `options`. Only keys decide what is
  /// trusted; variants keep records that are both in use from replacing each other.
  template <typename... Options>
  ModelCache variant(const Options&... options) const {
    ModelCache other = *this;
    other.variant_ = Writer().write(variant_, options...).digest();
    return other;
  }

  /// Null if the record is missing, damaged, or from another key or build.
  std::shared_ptr<const StoredRecord> find(std::string_view kind, Digest key) const;

  /// Makes the folder if need be. Fails if it cannot write there.
  void keep(std::string_view kind, Digest key, const Writer& record) const;

  /// Each later `writer()` knows the digests of this record's blobs.
  void remember(std::shared_ptr<const StoredRecord> record) { known_ = std::move(record); }
  Writer writer() const { return Writer(known_.get()); }

 private:
  std::filesystem::path path_of(std::string_view kind) const;

  std::filesystem::path folder_;  ///< Absolute, since a program may change its working folder.
  std::string stem_;
  Digest variant_;
  std::shared_ptr<const StoredRecord> known_;
};

/// `ModelCache::variant`, for a cache that may be null.
template <typename... Options>
std::shared_ptr<const ModelCache> variant_of(const std::shared_ptr<const ModelCache>& cache,
                                             const Options&... options) {
  return cache ? std::make_shared<const ModelCache>(cache->variant(options...)) : nullptr;
}

}  // namespace strop::cache
