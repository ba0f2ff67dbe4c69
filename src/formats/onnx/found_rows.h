#pragma once

// ONNX's suppression gives as many rows as it keeps boxes. A graph's shapes are fixed, so there
// such a tensor has the most rows that there can be, and a count says how many of them are real.

#include <unordered_map>

#include "formats/onnx/call.h"

namespace strop::formats::onnx {

/// Follows those rows, which run along axis 0, from the suppression to the model's outputs.
class FoundRows {
 public:
  /// Takes the results that `node` was lowered to, and returns those to go on with. Refuses a node
  /// that would take the spare rows for real ones: any that does not work row by row.
  Terms follow(const OnnxNode& node, Call& call, Terms results);

  /// Refuses if any of `values` has such rows.
  void refuse_any(std::span<Value* const> values) const;

  /// Zeroes the spare rows of the graph's outputs, and adds an output for each count. Returns the
  /// name of the count by the name of the output.
  std::map<std::string, std::string> add_counts(Graph& graph) const;

 private:
  Value* count_of(const Value* value) const;
  bool is_in_any(std::span<Value* const> values) const;
  Value* trace(const Value& value, std::span<Value* const> inputs);

  std::unordered_map<const Value*, Value*>
      counts_;  ///< Null for a value that is known to have none.
};

}  // namespace strop::formats::onnx
