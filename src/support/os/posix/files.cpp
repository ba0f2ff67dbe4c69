#include "support/os/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

strop::Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

namespace strop::os {

namespace fs = std::filesystem;

Descriptor open_to_read(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Descriptor open_to_read_without_waiting(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Descriptor create_file(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
}

bool is_device_or_pipe(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

Descriptor open_device_or_pipe(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
}

Descriptor duplicate_standard_output() {
  return Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
}

std::optional<FileStatus> status_of(const Descriptor& file) {
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) return std::nullopt;
  return FileStatus{S_ISDIR(status.st_mode), S_ISREG(status.st_mode), status.st_size};
}

std::int64_t read_some(const Descriptor& file, std::span<char> bytes) {
  return read(file.get(), bytes.data(), bytes.size());
}

std::int64_t write_some(const Descriptor& file, std::string_view bytes) {
  return write(file.get(), bytes.data(), bytes.size());
}

void copy_permissions(const fs::path& from, const Descriptor& to) {
  struct stat status = {};
  if (stat(from.c_str(), &status) == 0) fchmod(to.get(), status.st_mode & 0777);
}

// EINVAL means that this file system cannot sync.
bool sync_and_close(Descriptor file) {
  return (fsync(file.get()) == 0 || errno == EINVAL) && close(file.release()) == 0;
}

bool is_lack_of_space(const std::error_code& error) {
  return error.value() == ENOSPC || error.value() == EDQUOT;
}

bool rename(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

bool back_up(const fs::path& file, const fs::path& backup) {
  return link(file.c_str(), backup.c_str()) == 0;
}

bool exchange([[maybe_unused]] const fs::path& one, [[maybe_unused]] const fs::path& other) {
#ifdef RENAME_EXCHANGE
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
#else
  errno = ENOSYS;
  return false;
#endif
}

std::optional<fs::path> resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  if (!error) resolved = fs::weakly_canonical(resolved, error);
  if (!error) return resolved;
  errno = error.value();
  return std::nullopt;
}

fs::path fold_case(const fs::path& path) { return path; }

std::optional<fs::path> make_unique_folder(const fs::path& parent, std::string_view prefix) {
  std::string name = parent / (std::string(prefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) return std::nullopt;
  return name;
}

void remove_tree(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.is_open()) flock(lock.get(), LOCK_EX);
  return lock;
}

}  // namespace strop::os
