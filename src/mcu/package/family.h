#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace strop::mcu {

/// Cores that can run each other's code, and how the preprocessor tells a build for one of them.
struct Family {
  struct Condition {
    std::string_view text;         ///< For an `#if`. `${NAME}` is the model's name in capitals.
    std::string_view if_code_has;  ///< As in a `Requirement` of the cores.
  };

  std::string_view serves;              ///< "Cortex-M0, M0+, M23".
  std::vector<std::string_view> cores;  ///< Without a target, the code is planned for the first.

  /// Where these all hold, none of the cores' requirements stops the build.
  std::vector<Condition> conditions;

  bool has(std::string_view core) const { return std::ranges::count(cores, core) > 0; }
};

}  // namespace strop::mcu
