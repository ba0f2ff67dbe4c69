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
    temporary_ = folder / fmt::format(".strop-{}-{}.tmp", getpid(), serial++);
    file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file_.is_open()) fail_to_write(path_, errno);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() { unlink(temporary_.c_str()); }

  void fill(std::string_view bytes) const {
    struct stat previous = {};
    if (stat(path_.c_str(), &previous) == 0) fchmod(file_.get(), previous.st_mode & 0777);
    write_all(file_.get(), bytes, path_);
  }

  void publish(const fs::path& destination) const {
    if (std::rename(temporary_.c_str(), destination.c_str()) != 0) fail_to_write(path_, errno);
  }

 private:
  fs::path path_;
  fs::path temporary_;
  Descriptor file_;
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
  auto next = pending.begin();
  for (const auto& [path, bytes] : outputs) {
    if (is_stream(path)) {
      write_stream(path, bytes);
    } else {
      (next++)->publish(destination_of(path));
    }
  }
}

}  // namespace

void write_file(const fs::path& path, std::string_view bytes) { write_together({{path, bytes}}); }

void write_files(std::span<const OutputFile> files) {
  std::list<OutputView> outputs;
  for (const OutputFile& file : files) outputs.push_back({file.path, file.bytes});
  write_together(outputs);
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  fs::path folder = destination_of(path).parent_path();
  std::error_code ignored;
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  const PendingFile probe(path, folder);
}

}  // namespace strop
