#include "formats/pt2/archive.h"

#include <libdeflate.h>
#include <zip.h>

#include <vector>

#include "support/error.h"

namespace strop::formats::pt2 {
namespace {

// PyTorch compresses nothing. This leaves room for an archive that somebody packed again.
constexpr std::uint64_t kMaxExpansion = 8;
constexpr std::uint64_t kUnpackingAllowance = 64 << 20;

[[noreturn]] void fail_on_damage(std::string_view cause) {
  fail("the archive is damaged or cut short ({}). Export or copy the model again", cause);
}

void read_exactly(zip_file_t* entry, std::span<std::byte> bytes) {
  if (zip_fread(entry, bytes.data(), bytes.size()) != std::ssize(bytes)) {
    fail_on_damage("an entry cannot be read");
  }
}

}  // namespace

Archive::Archive(MappedFile file)
    : file_(std::move(file)),
      zip_(nullptr, zip_discard),
      bytes_left_(kUnpackingAllowance + kMaxExpansion * file_.bytes().size()) {
  zip_error_t error;
  zip_error_init(&error);
  source_ = zip_source_buffer_create(file_.bytes().data(), file_.bytes().size(), 0, &error);
  if (source_ != nullptr) zip_.reset(zip_open_from_source(source_, ZIP_RDONLY, &error));
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (!zip_) {
    zip_source_free(source_);
    fail_on_damage(cause);
  }

  for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
    const char* path = zip_get_name(zip_.get(), index, ZIP_FL_ENC_RAW);
    const std::string name = path != nullptr ? path : "";
    indices_.emplace(name.substr(name.find('/') + 1), index);
  }
}

const Archive::Entry& Archive::read(const std::string& name) {
  if (const auto found = loaded_.find(name); found != loaded_.end()) return found->second;
  if (!contains(name)) fail_on_damage(fmt::format("it has no '{}'", name));
  return loaded_[name] = with_context(name, [&] { return load(indices_.at(name)); });
}

Archive::Entry Archive::load(std::uint64_t index) {
  zip_stat_t status;
  if (zip_stat_index(zip_.get(), index, 0, &status) != 0) fail_on_damage(zip_strerror(zip_.get()));
  if (status.size == 0) return {};
  require(status.size <= bytes_left_,
          "the archive unpacks to over {} times its size, which is the limit. Use the file as "
          "torch.export.save wrote it",
          kMaxExpansion);
  bytes_left_ -= status.size;

  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
      zip_fopen_index(zip_.get(), index, 0), zip_fclose);
  if (!stream) fail_on_damage(zip_strerror(zip_.get()));

  Entry entry;
  if (status.comp_method == ZIP_CM_STORE) {
    // libzip does not tell where an entry starts, but reading a byte leaves its source just there.
    std::byte first{};
    read_exactly(stream.get(), {&first, 1});
    const auto start = static_cast<std::uint64_t>(zip_source_tell(source_) - 1);
    const std::span whole = file_.bytes();
    if (start > whole.size() || status.size > whole.size() - start) {
      fail_on_damage("an entry runs past its end");
    }
    entry = {whole.subspan(start, status.size), file_.owner()};
  } else {
    const auto unpacked = std::make_shared<std::vector<std::byte>>(status.size);
    read_exactly(stream.get(), *unpacked);
    entry = {*unpacked, unpacked};
  }

  // PyTorch can be told to skip checksums, and then writes zero.
  if (status.crc != 0 &&
      status.crc != libdeflate_crc32(0, entry.bytes.data(), entry.bytes.size())) {
    fail_on_damage("a checksum is wrong");
  }
  return entry;
}

}  // namespace strop::formats::pt2
