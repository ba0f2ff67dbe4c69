#include "support/output.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <list>

#include "support/error.h"
#include "support/interrupt.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace strop {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".strop-";

[[noreturn]] void fail_to_write(const fs::path& path, int error_number) {
  fail("{}: cannot write it: {}. {}", path.string(), std::strerror(error_number),
       error_number == ENOSPC ? "Free some space, or choose another disk" : "Choose another path");
}

[[noreturn]] void fail_to_write(const fs::path& path, const std::error_code& error) {
  fail_to_write(path, error.default_error_condition().value());
}

void remove_if_there(const fs::path& file) {
  std::error_code ignored;
  fs::remove(file, ignored);
}

void write_all(const Descriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const std::int64_t count = os::write_some(file, bytes);
    if (count < 0) fail_to_write(path, errno);
    bytes.remove_prefix(count);
  }
}

// Renaming onto a device or a pipe would replace it, so those are written directly.
bool is_stream(const fs::path& path) {
  return is_standard_output(path) || os::is_device_or_pipe(path);
}

void write_stream(const fs::path& path, std::string_view bytes) {
  std::fflush(stdout);
  const Descriptor stream =
      is_standard_output(path) ? os::duplicate_standard_output() : os::open_device_or_pipe(path);
  if (!stream.is_open()) fail_to_write(path, errno);
  write_all(stream, bytes, path);
}

// A file under a temporary name in `folder`, removed unless it is published.
class PendingFile {
 public:
  PendingFile(fs::path path, const fs::path& folder) : path_(std::move(path)) {
    static std::atomic<int> serial = 0;
    const fs::path stem =
        folder / fmt::format("{}{}-{}", kTemporaryPrefix, os::process_id(), serial++);
    temporary_ = stem.string() + ".tmp";
    previous_ = stem.string() + ".old";
    file_ = os::create_file(temporary_);
    if (!file_.is_open()) fail_to_write(path_, errno);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    file_ = Descriptor();
    remove_if_there(temporary_);
    if (replaces_) remove_if_there(previous_);
  }

  void fill(std::string_view bytes) {
    std::error_code ignored;
    replaces_ = fs::exists(path_, ignored);
    if (replaces_) os::copy_permissions(path_, file_);
    write_all(file_, bytes, path_);
    if (!os::sync_and_close(std::move(file_))) fail_to_write(path_, errno);
  }

  // For `retract`. Where no backup can be made, a published file stays.
  void keep_previous(const fs::path& destination) const {
    if (!replaces_) return;
    remove_if_there(previous_);  // A killed process may have had this id.
    if (os::back_up(destination, previous_)) return;
    const std::error_code error(errno, std::generic_category());
    if (os::is_lack_of_space(error)) fail_to_write(path_, error);
  }

  void publish(const fs::path& destination) {
    if (!os::rename(temporary_, destination)) {
      // The folder took the temporary file, so it is the old file that refuses, as on Windows.
      require(errno != EACCES,
              "{}: cannot write it, since it is open in another program or read-only. Close it, or "
              "choose another path",
              path_.string());
      fail_to_write(path_, errno);
    }
    published_ = destination;
  }

  void retract() const {
    if (published_.empty()) return;
    if (replaces_) {
      os::rename(previous_, published_);
    } else {
      remove_if_there(published_);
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
  const std::optional<fs::path> destination = os::resolve(path);
  if (!destination) fail_to_write(path, errno);
  std::error_code ignored;
  if (fs::is_directory(*destination, ignored) || !path.has_filename()) fail_to_write(path, EISDIR);
  return *destination;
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
    if (error) fail_to_write(path, error);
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
  if (error) fail_to_write(folder, error);
}

void replace_folder(const fs::path& folder, const fs::path& replacement) {
  if (os::rename(replacement, folder)) return;
  if (errno != ENOTEMPTY && errno != EEXIST) fail_to_write(folder, errno);
  if (os::exchange(replacement, folder)) return;
  if (errno != EINVAL && errno != ENOSYS) fail_to_write(folder, errno);
  const fs::path aside = replacement.string() + ".old";
  if (!os::rename(folder, aside)) fail_to_write(folder, errno);
  if (os::rename(replacement, folder)) return;
  const int cause = errno;
  os::rename(aside, folder);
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
