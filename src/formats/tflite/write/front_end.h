#pragma once

// Writes the operators that TFLite Micro has for sound: the stages of its front end, and SVDF.

#include <unordered_map>
#include <unordered_set>

#include "formats/tflite/write/custom.h"

namespace strop::formats::tflite {

/// Whether `state` lives inside the operator that reads it, and so needs no resource variable.
bool is_kept_by_operator(const State& state);

class FrontEndWriter {
 public:
  /// Both must outlive this.
  FrontEndWriter(ModelWriter& writer, const Graph& graph);

  static bool takes(const Node& node);

  /// Adds the node's operator, and the casts between it and neighbours that work on signed words.
  void write(const Node& node);

 private:
  void write_svdf(const Node& node);
  void write_unsigned_cast(const Node& node);
  Spelling spell_stage(const Node& node);

  std::int32_t operand(const Node& node, size_t index);
  std::int32_t add_unsigned_twin(const Value& value);
  std::int32_t uint64_tensor_of(const Value& value);
  bool is_needed_signed(const Value& value) const;
  void require_own_state(const Node& node) const;

  ModelWriter& writer_;
  std::unordered_set<const Value*> own_states_;
  std::unordered_set<const Value*> results_;  ///< Outputs, and what is assigned to variables.
  std::unordered_map<const Value*, std::int32_t> twins_;  ///< The uint32 tensors of int32 values.
};

}  // namespace strop::formats::tflite
