#include "cache/model_cache.h"

#include <algorithm>
#include <system_error>

#include "cache/build_identity.h"
#include "cache/record_file.h"
#include "support/error.h"
#include "support/os/files.h"
#include "support/text.h"

namespace strop::cache {
namespace {

// Only for people who look into the folder.
std::string plain_stem_of(const std::filesystem::path& model) {
  constexpr size_t kMostLetters = 40;
  std::string stem = model.stem().string().substr(0, kMostLetters);
  std::ranges::replace_if(stem, [](char letter) { return !is_word_character(letter); }, '_');
  return stem;
}

Digest key_in_this_build(std::string_view kind, Digest key) {
  return Writer().write(build_identity(), kind, key).digest();
}

}  // namespace

ModelCache::ModelCache(const std::filesystem::path& folder, const std::filesystem::path& model)
    : folder_(std::filesystem::absolute(folder)), stem_(plain_stem_of(model)) {
  std::error_code ignored;
  require(
      !std::filesystem::exists(folder_, ignored) || std::filesystem::is_directory(folder_, ignored),
      "--cache {}: this is not a folder. Name a folder, which need not exist yet",
      folder_.string());
}

std::shared_ptr<const StoredRecord> ModelCache::find(std::string_view kind, Digest key) const {
  return read_record_file(path_of(kind), key_in_this_build(kind, key));
}

void ModelCache::keep(std::string_view kind, Digest key, const Writer& record) const {
  try {
    write_record_file(path_of(kind), key_in_this_build(kind, key), record);
  } catch (const std::system_error& error) {
    fail("--cache {}: cannot write {} there: {}. {}, or leave --cache out", folder_.string(),
         path_of(kind).filename().string(), error.code().message(),
         os::is_lack_of_space(error.code()) ? "Free some space" : "Choose another folder");
  }
}

std::filesystem::path ModelCache::path_of(std::string_view kind) const {
  return folder_ / fmt::format("{}-{:016x}.{}", stem_, variant_.low, kind);
}

}  // namespace strop::cache
