#include "support/temporary_directory.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/error.h"

namespace strop {
namespace {

std::filesystem::path system_temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(system_temporary_folder()) {}

TemporaryDirectory::TemporaryDirectory(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "strop-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    fail("{}: cannot make a temporary folder there: {}. Make it writable, or set TMPDIR",
         parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace strop
