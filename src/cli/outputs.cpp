#include "cli/outputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/output.h"
#include "support/output_paths.h"
#include "support/progress.h"

namespace strop::cli {

Outputs::Outputs(const std::vector<std::string>& paths, const std::vector<std::string>& inputs)
    : standard_output_is_taken_(std::ranges::any_of(paths, is_standard_output)) {
  check_output_paths(paths, inputs);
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
