#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "ir/graph.h"
#include "quantize/distribution.h"

namespace strop::quantize {

/// What the float values of a graph held as it ran on the samples.
class Calibration {
 public:
  Calibration(const Graph& graph, std::span<const Tensors> samples);

  /// For a float value that some node reads or writes, constants included.
  const Distribution& distribution(const Value& value) const {
    return distributions_.at(value.id());
  }

  /// The first input of a layer, averaged over the samples.
  const Tensor& mean_input(const Node& layer) const { return mean_inputs_.at(&layer); }

  std::int64_t sample_count() const { return sample_count_; }

 private:
  void observe(const Value& value, const Tensor& tensor, std::int64_t sample);
  void add_to_mean(const Node& layer, const Tensor& input);

  std::int64_t sample_count_;
  std::unordered_map<int, Distribution> distributions_;
  std::vector<std::int64_t> last_observed_;
  std::unordered_map<const Node*, Tensor> mean_inputs_;
};

}  // namespace strop::quantize
