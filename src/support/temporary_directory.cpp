#include "support/temporary_directory.h"

#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace strop {

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(os::temporary_folder()) {}

TemporaryDirectory::TemporaryDirectory(const std::filesystem::path& parent) {
  const auto folder = os::make_unique_folder(std::filesystem::absolute(parent), "strop-");
  if (!folder) {
    fail("{}: cannot make a temporary folder there: {}. Make it writable, or set TMPDIR",
         parent.string(), std::strerror(errno));
  }
  path_ = *folder;
}

TemporaryDirectory::~TemporaryDirectory() { os::remove_tree(path_); }

}  // namespace strop
