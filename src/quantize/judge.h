#pragma once

// Whether a quantized graph still gives the float graph's results.

#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "quantize/parts.h"
#include "quantize/rebuild.h"
#include "results/quantization.h"

namespace strop::quantize {

struct Verdict {
  std::vector<LayerNoise> outputs;  ///< As in `QuantizationReport`, and so are the next two.
  std::vector<LayerNoise> parts;
  std::optional<double> top1_agreement;

  /// The lowest figure, and where it is. Indices and truth values have no noise, and do not count.
  double worst_db = std::numeric_limits<double>::infinity();
  std::string worst_place;

  /// Keeps the lower of each two figures. Both verdicts come from one judge.
  void keep_worse(const Verdict& other);
};

/// Runs the float graph once, and then compares any number of quantized forms with what it gave.
/// The source and the calls must outlive the judge.
///
/// Noise reorders scores that are nearly equal, and the results of a selection by rank then differ
/// wholly. So such a node is judged by its inputs, and what follows it at the float graph's choice.
class Judge {
 public:
  Judge(const Graph& source, std::span<const Tensors> calls);

  /// Over the calls at `indices`. With state, those must be the first calls, in order.
  Verdict verdict_on(const Rebuilt& rebuilt, std::span<const size_t> indices) const;

 private:
  /// An output, the input of the softmax or argmax that ends the graph, or one of a selection.
  struct Result {
    std::string name;
    std::string kind;
    const Value* value;
    const Node* reader = nullptr;  ///< Null for an output.
    size_t operand = 0;            ///< Which input of `reader` it is.
    std::vector<Tensor> expected;  ///< For each call.
    Partition partition;
  };
  class Score;

  void add_results();

  const Graph& graph_;
  std::span<const Tensors> calls_;
  std::vector<Result> results_;                          ///< The outputs come first.
  std::map<const Node*, std::vector<Tensors>> choices_;  ///< Each selection's results, by call.
};

}  // namespace strop::quantize
