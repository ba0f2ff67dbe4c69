#include "support/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <list>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace strop {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".strop-";

[[noreturn]] void fail_to_write(const fs::path& path, int error_number) {
  fail("{}: cannot write it: {}. {}", path.string(), std::strerror(error_number),
       error_number == ENOSPC ? "Free some space, or choose another disk" : "Choose another path");
}

void write_all(int descriptor, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) fail_to_write(path, errno);
    bytes.remove_prefix(count);
  }
}

// Renaming onto a device or a pipe would replace it, so those are written directly.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return is_standard_output(path) || fs::is_other(path, ignored);
}

void write_stream(const fs::path& path, std::string_view bytes) {
  std::fflush(stdout);
  const Descriptor stream(is_standard_output(path) ? dup(STDOUT_FILENO)
                                                   : open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream.is_open()) fail_to_write(path, errno);
  write_all(stream.get(), bytes, path);
}

// A file under a temporary name in `folder`, removed unless it is published.
class PendingFile {
 public:
  PendingFile(fs::path path, const fs::path& folder) : path_(std::move(path)) {
    static std::atomic<int> serial = 0;
    const fs::path stem = folder / fmt::format("{}{}-{}", kTemporaryPrefix, getpid(), serial++);
    temporary_ = stem.string() + ".tmp";
    previous_ = stem.string() + ".old";
    file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file_.is_open()) fail_to_write(path_, errno);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    unlink(temporary_.c_str());
    if (replaces_) unlink(previous_.c_str());
  }

  // Some file systems report a full disk only on syncing or closing. EINVAL: this one cannot sync.
  void fill(std::string_view bytes) {
    struct stat previous = {};
    replaces_ = stat(path_.c_str(), &previous) == 0;
    if (replaces_) fchmod(file_.get(), previous.st_mode & 0777);
    write_all(file_.get(), bytes, path_);
    if (fsync(file_.get()) != 0 && errno != EINVAL) fail_to_write(path_, errno);
    if (close(file_.release()) != 0) fail_to_write(path_, errno);
  }

  // For `retract`. On a file system without hard links, a published file stays.
  void keep_previous(const fs::path& destination) const {
    if (!replaces_) return;
    unlink(previous_.c_str());  // A killed process may have had this id.
    if (link(destination.c_str(), previous_.c_str()) == 0) return;
    if (errno == ENOSPC || errno == EDQUOT) fail_to_write(path_, errno);
  }

  void publish(const fs::path& destination) {
    if (std::rename(temporary_.c_str(), destination.c_str()) != 0) fail_to_write(path_, errno);
    published_ = destination;
  }

  void retract() const {
    if (published_.empty()) return;
    if (replaces_) {
      std::rename(previous_.c_str(), published_.c_str());
    } else {
      unlink(published_.c_str());
    }
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  fs::path temporary_;
  fs::path previous_;
  fs::path published_;
  Descriptor file_;
  bool replaces_ = false;
};

// Follows links, so that a link to the output stays a link.
fs::path destination_of(const fs::path& path) {
  require(!path.empty(), "an output path is empty. Name a file");
  std::error_code error;
  fs::path destination = fs::weakly_canonical(fs::absolute(path), error);
  if (error) fail_to_write(path, error.value());
  if (fs::is_directory(destination, error) || !path.has_filename()) fail_to_write(path, EISDIR);
  return destination;
}

struct OutputView {
  const fs::path& path;
  std::string_view bytes;
};

// Even a rename can find the disk full.
void publish_all_or_none(std::list<PendingFile>& files) {
  try {
    for (PendingFile& file : files) {
      const fs::path destination = destination_of(file.path());
      if (&file != &files.back()) file.keep_previous(destination);
      file.publish(destination);
    }
  } catch (const Error&) {
    for (const PendingFile& file : files) file.retract();
    throw;
  }
}

void write_together(const std::list<OutputView>& outputs) {
  const DeferredInterrupts finish_first;
  std::list<PendingFile> pending;
  for (const auto& [path, bytes] : outputs) {
    if (is_stream(path)) continue;
    const fs::path folder = destination_of(path).parent_path();
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) fail_to_write(path, error.value());
    pending.emplace_back(path, folder).fill(bytes);
  }
  // These cannot be taken back, so they come after the writes and before the renames.
  for (const auto& [path, bytes] : outputs) {
    if (is_stream(path)) write_stream(path, bytes);
  }
  publish_all_or_none(pending);
}

}  // namespace

void write_file(const fs::path& path, std::string_view bytes) { write_together({{path, bytes}}); }

void write_files(std::span<const OutputFile> files) {
  std::list<OutputView> outputs;
  for (const OutputFile& file : files) outputs.push_back({file.path, file.bytes});
  write_together(outputs);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to_write(folder, error.value());
}

void replace_folder(const fs::path& folder, const fs::path& replacement) {
  if (std::rename(replacement.c_str(), folder.c_str()) == 0) return;
  if (errno != ENOTEMPTY && errno != EEXIST) fail_to_write(folder, errno);
#ifdef RENAME_EXCHANGE
  if (renameat2(AT_FDCWD, replacement.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0) {
    return;
  }
  if (errno != EINVAL && errno != ENOSYS) fail_to_write(folder, errno);
#endif
  const std::string aside = replacement.string() + ".old";
  if (std::rename(folder.c_str(), aside.c_str()) != 0) fail_to_write(folder, errno);
  if (std::rename(replacement.c_str(), folder.c_str()) == 0) return;
  const int cause = errno;
  std::rename(aside.c_str(), folder.c_str());
  fail_to_write(folder, cause);
}

bool is_left_by_a_kill(const fs::path& file) {
  return file.filename().string().starts_with(kTemporaryPrefix);
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  fs::path folder = destination_of(path).parent_path();
  std::error_code ignored;
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  const PendingFile probe(path, folder);
}

}  // namespace strop
