#pragma once

#include <string>
#include <unordered_map>

#include "formats/onnx/model.h"
#include "ir/term.h"

namespace strop::formats::onnx {

/// Which float type each tensor of a model has. A graph holds them all as float32, and a file need
/// not declare them.
class FloatTypes {
 public:
  /// Call this for each tensor, before the nodes that read it. Other types than floats are ignored.
  void note(const std::string& name, const StoredType& type);

  /// Without a `dtype` if the tensor holds no floats.
  StoredType of(const std::string& name) const;

  /// The type of those results of `node` that are floats.
  StoredType of_results(const OnnxNode& node) const;

  /// The float type that `node` computes in, if any.
  StoredType arithmetic_of(const OnnxNode& node) const;

  /// What stands for `result` of `node` in the type that the model gives it. The first float16 one
  /// gets the user a warning.
  Term settle(const OnnxNode& node, Term result);

 private:
  bool has_warned_ = false;
  std::unordered_map<std::string, StoredType> types_;
};

}  // namespace strop::formats::onnx
