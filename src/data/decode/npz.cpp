#include "data/decode/npz.h"

#include <zip.h>

#include <algorithm>

#include "data/limits.h"
#include "data/reading.h"
#include "formats/npy/header.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

constexpr std::string_view kArraySuffix = ".npy";

[[noreturn]] void fail_on_archive(std::string_view cause) {
  fail("the archive is damaged or cut short ({}). Save or copy it again", cause);
}

}  // namespace

bool starts_as_zip(std::string_view file) {
  return file.starts_with("PK\3\4") || file.starts_with("PK\5\6");
}

Npz::Npz(std::string_view file) : zip_(nullptr, zip_discard) {
  zip_error_t error = {};
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> error_owner(&error, zip_error_fini);
  zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, &error);
  zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  if (!zip_) {
    zip_source_free(source);
    fail_on_archive(zip_error_strerror(&error));
  }

  const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
  require(count <= kMaxArchiveEntries,
          "it has {} entries; the limit is {}. Stack the samples in one array, or unpack it and "
          "give the folder",
          with_commas(count), with_commas(kMaxArchiveEntries));
  for (zip_int64_t index = 0; index < count; ++index) {
    const char* path = zip_get_name(zip_.get(), index, 0);
    const std::string_view name = path != nullptr ? path : "";
    if (name.ends_with(kArraySuffix)) {
      keys_.emplace_back(name.substr(0, name.size() - kArraySuffix.size()));
    }
  }
  require(!keys_.empty(),
          "it is a ZIP archive without NumPy arrays. Unpack it and give the folder; or if it is a "
          "spreadsheet, save it as CSV");
}

std::string Npz::first_bytes(const std::string& key, std::uint64_t most) const {
  constexpr std::uint64_t kBlockBytes = 1 << 16;
  const std::string name = key + std::string(kArraySuffix);
  zip_stat_t status;
  if (zip_stat(zip_.get(), name.c_str(), 0, &status) != 0)
    fail_on_archive(zip_strerror(zip_.get()));
  require(std::min(status.size, most) <= kMaxUnpackedBytes,
          "it unpacks to over {}, which is the limit. Save fewer samples",
          format_bytes(kMaxUnpackedBytes));
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
  if (!entry) fail_on_archive(zip_strerror(zip_.get()));

  // The declared size may be false, and libzip tests the checksum only when a read finds the end.
  std::string bytes;
  while (bytes.size() < most) {
    const size_t filled = bytes.size();
    bytes.resize(filled + kBlockBytes);
    const zip_int64_t count = zip_fread(entry.get(), &bytes[filled], kBlockBytes);
    if (count < 0) fail_on_archive(zip_file_strerror(entry.get()));
    bytes.resize(filled + count);
    if (bytes.size() > status.size) fail_on_archive("an entry is longer than it declares");
    if (count == 0) break;
  }
  return bytes;
}

std::string Npz::unpack(const std::string& key) const { return first_bytes(key, UINT64_MAX); }

// An array of records has a header that strop cannot read, and suits nothing.
std::optional<Shape> Npz::shape_of(const std::string& key) const {
  const std::string start = first_bytes(key, 1);
  std::string_view rest = start;
  try {
    return formats::take_npy_header(rest).shape;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string Npz::checked(const std::string& key) const {
  require(std::ranges::count(keys_, key) > 0, "it has no array '{}'. Choose from {}",
          printable(key), listed(keys_));
  return key;
}

std::string Npz::only_key(const std::string& path, std::string_view purpose,
                          const std::function<bool(const Shape&)>& suits) const {
  std::vector<std::string> suitable;
  std::vector<std::string> contents;
  for (const std::string& key : keys_) {
    const std::optional<Shape> shape = shape_of(key);
    contents.push_back(shape ? key + " " + to_string(*shape) : key);
    if (shape && suits(*shape)) suitable.push_back(key);
  }
  require(!keys_.empty(), "it holds no other array that may {}. Add one", purpose);
  require(suitable.size() == 1, "it has {} that may {}, among {}. Choose one, as in {}:{}",
          suitable.empty() ? "no array" : "several arrays", purpose, listed(contents), path,
          printable(suitable.empty() ? keys_.front() : suitable.front()));
  return suitable.front();
}

}  // namespace strop::data
