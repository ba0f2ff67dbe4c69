#include "cli/outputs.h"

#include <set>

#include "support/error.h"
#include "support/output.h"
#include "support/progress.h"

namespace strop::cli {
namespace {

std::filesystem::path identity_of(const std::string& path) {
  std::error_code ignored;
  if (is_standard_output(path)) return path;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

}  // namespace

Outputs::Outputs(const std::vector<std::string>& paths, const std::vector<std::string>& inputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string& path : inputs) taken.insert(identity_of(path));
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    require_writable(path);
    require(path == "/dev/null" || taken.insert(identity_of(path)).second,
            "{}: this is named for two files. Give each output a path of its own", path);
    standard_output_is_taken_ |= is_standard_output(path);
  }
}

bool Outputs::colour() const { return wants_colour(standard_output_is_taken_ ? stderr : stdout); }

void Outputs::print(std::string_view text) const {
  clear_progress();
  if (standard_output_is_taken_) {
    fmt::print(stderr, "{}", text);
  } else {
    write_file("-", text);
  }
}

}  // namespace strop::cli
