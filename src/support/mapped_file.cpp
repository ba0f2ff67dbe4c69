#include "support/mapped_file.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

#include "support/error.h"
#include "support/mapped_pages.h"
#include "support/os/files.h"

namespace strop {
namespace {

constexpr size_t kMaxStreamMiB = 256;

[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
  fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
}

std::string read_stream(const Descriptor& file, const std::filesystem::path& path) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (const std::int64_t count = os::read_some(file, chunk)) {
    if (count < 0) fail_to_read(path);
    require(bytes.size() + count <= kMaxStreamMiB << 20,
            "{}: a pipe may carry at most {} MiB. Save it as a file", path.string(), kMaxStreamMiB);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path, FileAccess access) : access_(access) {
  const Descriptor file = os::open_to_read(path);
  const std::optional<os::FileStatus> status = os::status_of(file);
  if (!status) fail_to_read(path);
  require(!status->is_folder, "{}: this is a folder. Name a file", path.string());
  if (!status->is_regular || status->bytes == 0) {
    *this = copy_of(read_stream(file, path));
    return;
  }

  size_ = status->bytes;
  data_ = map_for_reading(file.get(), size_);
  if (data_ == nullptr) fail_to_read(path);
  if (access == FileAccess::Copy) *this = copy_of(text());
}

MappedFile MappedFile::copy_of(std::string_view bytes) {
  const auto storage = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
  MappedFile file;
  file.data_ = {storage, reinterpret_cast<const std::byte*>(storage->data())};
  file.size_ = bytes.size();
  return file;
}

}  // namespace strop
