#include "support/output_paths.h"

#include <set>

#include "support/error.h"
#include "support/os/files.h"
#include "support/output.h"

namespace strop {
namespace {

std::filesystem::path identity_of(const std::string& path) {
  if (is_standard_output(path)) return path;
  return os::fold_case(os::resolve(path).value_or(path));
}

}  // namespace

void check_output_paths(const std::vector<std::string>& outputs,
                        const std::vector<std::string>& inputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string& path : inputs) taken.insert(identity_of(path));
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    require_writable(path);
    require(path == "/dev/null" || taken.insert(identity_of(path)).second,
            "{}: this is named for two files. Give each output a path of its own", path);
  }
}

}  // namespace strop
