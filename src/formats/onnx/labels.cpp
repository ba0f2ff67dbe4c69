#include "formats/onnx/labels.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace strop::formats::onnx {
namespace {

using Names = std::vector<std::string>;

constexpr std::int64_t kInt64Code = 7;
constexpr std::int64_t kStringCode = 8;

template <typename T>
const std::vector<T>* list_of(const OnnxNode& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  return found != node.attributes.end() ? std::get_if<std::vector<T>>(&found->second) : nullptr;
}

bool hands_on_elements(const OnnxNode& node) {
  constexpr auto kMovers = std::to_array<std::string_view>(
      {"Flatten", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze",
       "ai.onnx.ml.ArrayFeatureExtractor"});
  if (node.op != "Cast") return std::ranges::count(kMovers, node.op) > 0;
  const Shape* to = list_of<std::int64_t>(node, "to");
  return to != nullptr && *to == Shape{kStringCode};
}

class LabelNumberer {
 public:
  explicit LabelNumberer(OnnxGraph& graph) : graph_(graph) {
    for (OnnxNode& node : graph.nodes) {
      for (const std::string& input : node.inputs) readers_[input].push_back(&node);
    }
  }

  ClassNames run() && {
    for (const auto& [name, tensor] : graph_.texts) {
      if (const std::optional<Shape> indices = number(name, tensor.elements)) {
        graph_.initializers.insert_or_assign(
            name, StoredTensor{element_type(kInt64Code), Tensor::of(tensor.shape, *indices)});
      }
    }
    for (OnnxNode& node : graph_.nodes) {
      if (!node.op.starts_with(kMlDomain) || node.outputs.empty()) continue;
      if (node.op.ends_with("Classifier")) number_classes(node);
      if (node.op.ends_with("LabelEncoder")) number_values(node);
      if (node.op.ends_with("ZipMap")) name_columns(node);
    }
    return std::move(names_);
  }

 private:
  void number_classes(OnnxNode& node) {
    const Names* labels = list_of<std::string>(node, "classlabels_strings");
    if (labels == nullptr || labels->empty()) return;
    if (std::optional<Shape> indices = number(node.outputs.front(), *labels)) {
      node.attributes.erase("classlabels_strings");
      node.attributes[contains_trees(node) ? "classlabels_int64s" : "classlabels_ints"] = *indices;
    }
  }

  void number_values(OnnxNode& node) {
    const Names* values = list_of<std::string>(node, "values_strings");
    if (values == nullptr) return;
    const Names* fallback = list_of<std::string>(node, "default_string");
    Names labels = *values;
    labels.push_back(fallback != nullptr && !fallback->empty() ? fallback->front() : "_Unused");
    if (std::optional<Shape> indices = number(node.outputs.front(), labels)) {
      node.attributes.erase("values_strings");
      node.attributes["default_int64"] = Shape{indices->back()};
      node.attributes["values_int64s"] = Shape(indices->begin(), indices->end() - 1);
    }
  }

  void name_columns(const OnnxNode& node) {
    Names names;
    if (const Names* texts = list_of<std::string>(node, "classlabels_strings")) names = *texts;
    if (const Shape* numbers = list_of<std::int64_t>(node, "classlabels_int64s");
        numbers != nullptr && names.empty()) {
      Shape positions(numbers->size());
      std::iota(positions.begin(), positions.end(), 0);
      if (*numbers == positions) return;
      for (const std::int64_t number : *numbers) names.push_back(std::to_string(number));
    }
    name_outputs(copies_of(node.outputs.front()).value_or(std::set{node.outputs.front()}), names);
  }

  static bool contains_trees(const OnnxNode& node) {
    return node.op.ends_with("TreeEnsembleClassifier");
  }

  // The index of each of `labels`, unless something computes with the text in `tensor`.
  std::optional<Shape> number(const std::string& tensor, const Names& labels) {
    const std::optional<std::set<std::string>> copies = copies_of(tensor);
    if (!copies) return std::nullopt;
    Names names;
    Shape indices;
    std::map<std::string_view, std::int64_t> index_by_name;
    for (const std::string& label : labels) {
      const auto [entry, is_new] = index_by_name.try_emplace(label, std::ssize(names));
      if (is_new) names.push_back(label);
      indices.push_back(entry->second);
    }
    for (const std::string& copy : *copies) {
      for (OnnxNode* reader : readers_[copy]) {
        if (reader->op == "Cast") reader->attributes["to"] = Shape{kInt64Code};
      }
    }
    name_outputs(*copies, names);
    return indices;
  }

  // `tensor` and those that its elements are handed on to, if nothing else happens to them.
  std::optional<std::set<std::string>> copies_of(const std::string& tensor) {
    std::set<std::string> copies = {tensor};
    for (Names pending = {tensor}; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (name.empty()) continue;
      for (const OnnxNode* reader : readers_[name]) {
        if (reader->op == "Shape") continue;
        if (!hands_on_elements(*reader) || reader->inputs.front() != name) return std::nullopt;
        for (const std::string& output : reader->outputs) {
          if (copies.insert(output).second) pending.push_back(output);
        }
      }
    }
    return copies;
  }

  void name_outputs(const std::set<std::string>& tensors, const Names& names) {
    for (const std::string& tensor : tensors) {
      if (outputs_.contains(tensor)) names_[tensor] = names;
    }
  }

  OnnxGraph& graph_;
  std::set<std::string> outputs_{graph_.outputs.begin(), graph_.outputs.end()};
  std::unordered_map<std::string, std::vector<OnnxNode*>> readers_;
  ClassNames names_;
};

}  // namespace

bool is_classical(const OnnxGraph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const OnnxNode& node) { return node.op.starts_with(kMlDomain); });
}

ClassNames number_labels(OnnxGraph& graph) {
  return is_classical(graph) ? LabelNumberer(graph).run() : ClassNames{};
}

}  // namespace strop::formats::onnx
