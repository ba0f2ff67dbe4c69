#pragma once

// What `--cache` keeps of loading a model, so that the next start can skip its reader and the
// passes.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/model_cache.h"
#include "driver/states.h"
#include "formats/read_options.h"
#include "formats/signature.h"
#include "ir/graph.h"
#include "support/mapped_file.h"

namespace strop::driver {

struct KeptModel {
  formats::Signature signature;
  std::int64_t macs = 0;
  bool has_loops = false;
  std::vector<std::string> warnings;  ///< The reader's.
  Graph optimized;
};

/// The place in a cache for one file that is read in one way. A kept model counts only while that
/// file and its external data have the same bytes: no date or size is believed.
class ModelKeeper {
 public:
  ModelKeeper(const std::filesystem::path& folder, const MappedFile& file,
              const formats::ReadOptions& reading, const StatePairs& states);

  std::optional<KeptModel> find();

  /// `data_files` are as in `formats::SourceModel`.
  void keep(const KeptModel& model, const std::map<std::string, MappedFile>& data_files) const;

  /// For the plans that are made of the model.
  const cache::ModelCache& files() const { return files_; }

 private:
  bool is_unchanged(const std::string& location, cache::Digest digest) const;

  std::filesystem::path model_folder_;
  cache::ModelCache files_;
  cache::Digest key_;
};

}  // namespace strop::driver
