// A file is a header, the index and the blobs. The index lists the blobs, and then holds the
// record's fields. Zeros pad each part to the alignment of tensors, and end the file.

#include "cache/record_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "ir/tensor.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/os/files.h"

namespace strop::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::array<char, 20> kMagic = {"strop cache"};
constexpr std::uint32_t kFormat = 1;
constexpr std::array<std::byte, Tensor::kAlignment> kZeros = {};

// All writers use this one name, so killed ones leave at most one file, until the next write.
constexpr std::string_view kUnfinishedName = "strop-unfinished.tmp";

struct Header {
  std::array<char, 20> magic = kMagic;
  std::uint32_t format = kFormat;
  Digest key;
  Digest index_digest;
  std::uint64_t index_bytes = 0;
};
static_assert(sizeof(Header) == Tensor::kAlignment);

struct IndexRow {
  Digest digest;
  std::uint64_t bytes = 0;
};

Bytes padding_after(size_t bytes) {
  return Bytes(kZeros).first(round_up(bytes, kZeros.size()) - bytes);
}

void check_call(bool has_succeeded) {
  if (!has_succeeded) throw std::system_error(errno, std::generic_category());
}

// Large, aligned writes let the system keep the file in large pages, which are quick to map.
class ChunkedFile {
 public:
  explicit ChunkedFile(const fs::path& path) : file_(os::create_file(path)) {
    check_call(file_.is_open());
    chunk_.reserve(kChunkBytes);
  }

  void append(Bytes bytes) {
    while (!bytes.empty()) {
      const size_t count = std::min(bytes.size(), kChunkBytes - chunk_.size());
      chunk_.append(reinterpret_cast<const char*>(bytes.data()), count);
      bytes = bytes.subspan(count);
      if (chunk_.size() == kChunkBytes) flush();
    }
  }

  void flush() {
    for (std::string_view rest = chunk_; !rest.empty();) {
      const std::int64_t count = os::write_some(file_, rest);
      check_call(count >= 0);
      rest.remove_prefix(count);
    }
    chunk_.clear();
  }

 private:
  static constexpr size_t kChunkBytes = 2 << 20;

  Descriptor file_;
  std::string chunk_;
};

// Nothing waits for the disk, since what a power cut spoils fails its digest.
void write_parts(const fs::path& path, Digest key, const Writer& record) {
  std::vector<IndexRow> rows;
  for (const Blob& blob : record.blobs()) rows.push_back({blob.digest, blob.bytes.size()});
  Writer index;
  index.write(rows, record.fields());
  const Header header = {
      .key = key, .index_digest = index.digest(), .index_bytes = index.fields().size()};

  std::vector<Bytes> parts = {std::as_bytes(std::span(&header, 1)), index.fields()};
  for (const Blob& blob : record.blobs()) parts.push_back(blob.bytes);
  parts.emplace_back(kZeros);
  ChunkedFile file(path);
  for (const Bytes part : parts) {
    file.append(part);
    file.append(padding_after(part.size()));
  }
  file.flush();
}

// Takes the next part off `rest`, if that is whole.
std::optional<Bytes> take_part(Bytes& rest, std::uint64_t bytes, Digest digest) {
  if (bytes > rest.size()) return std::nullopt;
  const Bytes part = rest.first(bytes);
  const Bytes padding = padding_after(bytes);
  rest = rest.subspan(bytes);
  if (padding.size() > rest.size() || !std::ranges::equal(rest.first(padding.size()), padding)) {
    return std::nullopt;
  }
  rest = rest.subspan(padding.size());
  return digest_of(part) == digest ? std::optional(part) : std::nullopt;
}

std::shared_ptr<const StoredRecord> checked_record(const MappedFile& file, Digest key) {
  Header header;
  if (file.bytes().size() < sizeof(header)) return nullptr;
  std::memcpy(&header, file.bytes().data(), sizeof(header));
  if (header.magic != kMagic || header.format != kFormat || header.key != key) return nullptr;

  Bytes rest = file.bytes().subspan(sizeof(header));
  const std::optional<Bytes> index = take_part(rest, header.index_bytes, header.index_digest);
  if (!index) return nullptr;

  StoredRecord record = {.fields = *index, .owner = file.owner()};
  Reader reader(record);
  for (const IndexRow& row : reader.read<std::vector<IndexRow>>()) {
    const std::optional<Bytes> bytes = take_part(rest, row.bytes, row.digest);
    if (!bytes) return nullptr;
    record.blobs.push_back({row.digest, *bytes});
  }
  if (!std::ranges::equal(rest, kZeros)) return nullptr;
  record.fields = index->last(reader.read<size_t>());
  return std::make_shared<const StoredRecord>(std::move(record));
}

}  // namespace

void write_record_file(const fs::path& path, Digest key, const Writer& record) {
  const fs::path folder = path.parent_path();
  fs::create_directories(folder);
  const Descriptor turn = os::lock_folder(folder);
  const fs::path unfinished = folder / kUnfinishedName;
  try {
    fs::remove(unfinished);
    write_parts(unfinished, key, record);
    // Whoever clears the folder may take the unfinished file too. Then the next start makes it
    // again.
    if (os::rename(unfinished, path) || errno == ENOENT) return;
    // Windows replaces no file in use, and one that a rival start has just written will do.
    const std::error_code cause(errno, std::generic_category());
    if (cause != std::errc::permission_denied || read_record_file(path, key) == nullptr)
      throw std::system_error(cause);
    fs::remove(unfinished);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(unfinished, ignored);
    throw;
  }
}

std::shared_ptr<const StoredRecord> read_record_file(const fs::path& path, Digest key) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  try {
    return checked_record(MappedFile(path), key);
  } catch (const Error&) {
    return nullptr;  // A file that cannot be read is replaced like a damaged one.
  }
}

}  // namespace strop::cache
