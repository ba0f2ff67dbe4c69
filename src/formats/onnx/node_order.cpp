#include "formats/onnx/node_order.h"

#include <algorithm>

#include "support/error.h"

namespace strop::formats::onnx {
namespace {

// For each node, the positions of those that it depends on.
std::vector<std::vector<size_t>> dependencies_of(const std::vector<OnnxNode>& nodes) {
  std::unordered_map<std::string_view, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].outputs) {
      require(name.empty() || producers.emplace(name, i).second,
              "'{}' is the result of two nodes. Export the model again", name);
    }
  }
  std::vector<std::vector<size_t>> dependencies(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string_view name : names_read_by(nodes[i])) {
      const auto producer = producers.find(name);
      if (producer != producers.end()) dependencies[i].push_back(producer->second);
    }
  }
  return dependencies;
}

}  // namespace

void sort_nodes(std::vector<OnnxNode>& nodes) {
  enum class Progress { Unseen, OnPath, Placed };
  const std::vector<std::vector<size_t>> dependencies = dependencies_of(nodes);
  std::vector<Progress> progress(nodes.size(), Progress::Unseen);
  std::vector<std::pair<size_t, size_t>> path;  // Each node with the next dependency to follow.
  const auto follow = [&](size_t index) {
    require(progress[index] != Progress::OnPath,
            "{} '{}' depends on its own result. Export the model again", nodes[index].op,
            nodes[index].name);
    if (progress[index] == Progress::Placed) return;
    progress[index] = Progress::OnPath;
    path.emplace_back(index, 0);
  };

  std::vector<OnnxNode> sorted;
  sorted.reserve(nodes.size());
  for (size_t start = 0; start < nodes.size(); ++start) {
    for (follow(start); !path.empty();) {
      auto& [index, next] = path.back();
      if (next < dependencies[index].size()) {
        follow(dependencies[index][next++]);
        continue;
      }
      progress[index] = Progress::Placed;
      sorted.push_back(std::move(nodes[index]));
      path.pop_back();
    }
  }
  nodes = std::move(sorted);
}

}  // namespace strop::formats::onnx
