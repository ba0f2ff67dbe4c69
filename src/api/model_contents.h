#pragma once

#include "cpu/options.h"
#include "driver/model.h"
#include "ir/graph.h"
#include "strop/model.h"

namespace strop {

struct Model::Contents {
  std::string name;
  Graph graph;  ///< After the passes.
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::optional<StreamInfo> stream;
  std::shared_ptr<const cache::ModelCache> cache;
};

/// Without the cache, which only sessions use.
driver::ModelOptions model_options_of(const LoadOptions& options);

}  // namespace strop
