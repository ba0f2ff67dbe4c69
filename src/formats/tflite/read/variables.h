#pragma once

#include <map>
#include <optional>
#include <string>

#include "ir/builder.h"

namespace strop::formats::tflite {

/// The stored elements of `value` under another quantization, or none: TFLite's operators that
/// move elements copy them without a look at the scales.
Value& relabel(const Builder& builder, Value& value,
               const std::optional<Quantization>& quantization);

/// Zero points, or zeros for a type without a scale.
Tensor real_zeros(const TensorType& type);

/// Turns a model's variables into states of a graph, following reads and writes in their order.
class Variables {
 public:
  /// Without this, a variable starts at real zero.
  void set_initial(const std::string& name, Tensor initial);

  Value& read(const Builder& builder, const std::string& name, const TensorType& type);
  void assign(const Builder& builder, const std::string& name, Value& value);
  size_t assignment_count() const { return assignment_count_; }

 private:
  struct Variable {
    std::optional<Tensor> initial;
    Value* latest = nullptr;
    std::optional<size_t> state;  ///< None if each call writes it before reading it.
  };

  std::map<std::string, Variable> variables_;
  size_t assignment_count_ = 0;
};

}  // namespace strop::formats::tflite
