#pragma once

#include <map>
#include <string>

#include "ir/tensor.h"

namespace strop::formats {

/// Both are by input name. A name that the model lacks is an error that lists the real ones.
struct ReadOptions {
  std::map<std::string, Shape> shapes;      ///< `--shape`.
  std::map<std::string, Tensor> constants;  ///< `--const`: converted to the input's element type.
};

}  // namespace strop::formats
