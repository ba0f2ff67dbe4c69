#pragma once

#include "cpu/options.h"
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

}  // namespace strop
