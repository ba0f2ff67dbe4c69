#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "strop/export.h"
#include "strop/model.h"

namespace strop {

/// Each is the option of `strop compile` with that name.
struct CompileOptions {
  std::string target;   ///< A package needs none.
  std::string package;  ///< "arduino", "esp-idf" or "zephyr". Empty for NAME.c and NAME.h alone.
  std::string name = "model";
  std::string optimize = "balanced";
  std::optional<std::int64_t> max_ram;
  std::optional<std::int64_t> max_flash;
  std::vector<std::filesystem::path> calibrate;  ///< One for each input, to quantize to int8.
  bool with_benchmark = false;
  bool verify = true;
  LoadOptions load;  ///< Its `cache` is not used.
};

struct CompileResult {
  std::vector<std::filesystem::path> files;
  bool is_verified = false;  ///< False if some of the code could not be run.
  bool meets_budgets = false;
  std::string json;  ///< The command's report.
};

/// Writes a model's C into `directory`, as `strop compile` does. Throws `Error`, also for code that
/// gives a wrong result, which is not written. Code that is over budget is.
STROP_API CompileResult compile(const std::filesystem::path& model,
                                const std::filesystem::path& directory,
                                const CompileOptions& options);

}  // namespace strop
