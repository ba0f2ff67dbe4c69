#pragma once

#include <map>
#include <string>

#include "ir/class_names.h"

namespace strop::formats {

/// What a graph does not keep of a model's interface.
struct Signature {
  std::string key;  ///< Of the TFLite signature that was read, if any: "serving_default".
  /// From the name of an input's tensor to the name that the signature gives the input.
  std::map<std::string, std::string> inputs_by_tensor;
  ClassNames classes;

  /// The name of the input that a user means by `name`, which may be that of its tensor.
  std::string input_called(const std::string& name) const {
    const auto alias = inputs_by_tensor.find(name);
    return alias != inputs_by_tensor.end() ? alias->second : name;
  }
};

}  // namespace strop::formats
