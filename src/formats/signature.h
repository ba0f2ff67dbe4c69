#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/class_names.h"

namespace strop::formats {

/// What a graph does not keep of a model's interface.
struct Signature {
  std::string key;  ///< Of the TFLite signature that was read, if any: "serving_default".
  /// From the name of an input's tensor to the name that the signature gives the input.
  std::map<std::string, std::string> inputs_by_tensor;
  ClassNames classes;
  /// For each output whose number of rows depends on data, the output that was added to count them.
  std::map<std::string, std::string> row_counts;
  std::set<std::string> float16_outputs;  ///< The graph has them in float32.

  /// The name of the input that a user means by `name`, which may be that of its tensor.
  std::string input_called(const std::string& name) const {
    const auto alias = inputs_by_tensor.find(name);
    return alias != inputs_by_tensor.end() ? alias->second : name;
  }
};

}  // namespace strop::formats
