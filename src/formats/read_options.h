#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace strop::formats {

/// Pins are by input name. A name that the model lacks is an error that lists the real ones.
struct ReadOptions {
  std::map<std::string, Shape> shapes;      ///< `--shape`.
  std::map<std::string, Tensor> constants;  ///< `--const`: converted to the input's element type.
  std::filesystem::path path;  ///< The model's, if it has one. External data must be beside it.
  std::string signature;       ///< `--signature`. Only a file with several needs it.
  std::vector<std::string> outputs;  ///< `--outputs`. If there are any, the model is cut there.

  void unpin(const std::string& input) {
    shapes.erase(input);
    constants.erase(input);
  }
};

}  // namespace strop::formats
