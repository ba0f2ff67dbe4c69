#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/mapped_pages.h"

namespace strop {
namespace {

constexpr size_t kMaxStreamMiB = 256;

[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
  fail("{}: cannot read it: {}", path.string(), std::strerror(errno));
}

std::string read_stream(const Descriptor& file, const std::filesystem::path& path) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0) fail_to_read(path);
    require(bytes.size() + count <= kMaxStreamMiB << 20,
            "{}: a pipe may carry at most {} MiB. Save it as a file", path.string(), kMaxStreamMiB);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path, FileAccess access) : access_(access) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) fail_to_read(path);
  require(!S_ISDIR(status.st_mode), "{}: this is a folder. Name a file", path.string());
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    *this = copy_of(read_stream(file, path));
    return;
  }

  size_ = status.st_size;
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
