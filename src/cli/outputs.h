#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strop::cli {

/// A command's output files, and what is left for the terminal.
class Outputs {
 public:
  /// Fails as `check_output_paths` does.
  explicit Outputs(const std::vector<std::string>& paths,
                   const std::vector<std::string>& inputs = {});

  bool colour() const;

  /// To standard output, or to standard error if a file goes there.
  void print(std::string_view text) const;

 private:
  bool standard_output_is_taken_;
};

}  // namespace strop::cli
