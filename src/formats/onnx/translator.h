#pragma once

#include <unordered_set>

#include "formats/lowering/float64_values.h"
#include "formats/lowering/tensor_lists.h"
#include "formats/lowering/unrolling.h"
#include "formats/onnx/call.h"
#include "formats/onnx/float_types.h"
#include "formats/onnx/found_rows.h"

namespace strop::formats::onnx {

/// What a name stands for. `type` counts only if the value holds floats.
struct Binding {
  Value* value = nullptr;
  StoredType type;
};

using Bindings = std::vector<Binding>;

/// Adds the nodes of an ONNX model to a `Graph`.
///
/// What it cannot translate becomes an `Unsupported` node, and the results' shapes are then only
/// guesses. Nodes that depend on a guess are tried out on the side, to find what else to refuse.
class Translator {
 public:
  Translator(Graph& graph, const OnnxModel& model);

  /// `type` counts only if the value holds floats.
  void bind(const std::string& name, Value& value, const StoredType& type);

  /// `role` is "input" or "initializer".
  void refuse_tensor(const std::string& role, const std::string& name, const std::string& reason,
                     const OnnxGraph& source);

  void translate(const OnnxGraph& source);

  /// Null if it depends on something unsupported.
  Value* find(const std::string& name) const;
  StoredType float_type(const std::string& name) const { return float_types_.of(name); }
  Unrolling& unrolling() { return unrolling_; }
  const TensorLists& lists() const { return lists_; }
  const FoundRows& found_rows() const { return found_rows_; }

  /// Translates a subgraph once more, for `arguments`. Returns its results, or none if it has
  /// something unsupported.
  Bindings run(const OnnxGraph& body, const Bindings& arguments);

  /// Finds what else to refuse in the body of a loop that cannot be unrolled.
  void try_out_loop(const OnnxNode& node, const OnnxGraph& body);

 private:
  void note_uses(const OnnxGraph& source);
  void translate_node(const OnnxNode& node, const OnnxGraph& source);
  void lower(const OnnxNode& node, const OnnxGraph& source);
  Terms lower_plain(const OnnxNode& node, Call& call);
  void bind_results(const OnnxNode& node, const Bindings& results, const OnnxGraph& source);
  void try_out_branch(const OnnxGraph& branch);
  bool follows_from_shapes(const std::string& name);
  void try_out(const OnnxNode& node);
  void guess(const std::string& name, TensorType type);
  void guess_results(const OnnxNode& node, const OnnxGraph& source);
  TensorType type_of(const std::string& name) const;

  Graph& graph_;
  std::int64_t opset_;
  Evaluator evaluator_;
  Float64Values float64_{graph_, evaluator_};
  FloatTypes float_types_;
  TensorLists lists_{graph_};
  FoundRows found_rows_;
  Unrolling unrolling_;
  size_t refusal_count_ = 0;
  std::unordered_set<std::string> used_;
  std::unordered_map<std::string, Value*> values_;
  std::unordered_map<std::string, TensorType> guesses_;
  std::unordered_set<std::string> made_of_shapes_;  // The guesses that depend on no data.
};

}  // namespace strop::formats::onnx
