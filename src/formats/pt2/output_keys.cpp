#include "formats/pt2/output_keys.h"

namespace strop::formats::pt2 {
namespace {

// A dictionary's context lists its keys. Other containers have none, or something else.
std::vector<std::string> keys_of_container(Json container) {
  std::vector<std::string> keys;
  const Json context = container["context"];
  if (!context.is_text() || !context.text().starts_with("[\"")) return keys;
  const JsonDocument list(context.text());
  for (const Json key : list.root().items()) {
    keys.push_back(key.is_text() ? key.text() : std::to_string(keys.size()));
  }
  return keys;
}

void add_leaves(Json tree, const std::string& path, bool is_keyed,
                std::vector<std::string>& leaves) {
  constexpr size_t kLongestPath = 200;
  if (!tree.has("type")) return leaves.push_back(is_keyed ? path.substr(1) : "");
  const std::vector<Json> children = tree["children_spec"].items();
  const std::vector<std::string> keys = keys_of_container(tree);
  const bool has_keys = keys.size() == children.size();
  for (size_t i = 0; i < children.size(); ++i) {
    const std::string longer = path + "." + (has_keys ? keys[i] : std::to_string(i));
    add_leaves(children[i], longer.substr(0, kLongestPath), is_keyed || has_keys, leaves);
  }
}

}  // namespace

std::vector<std::string> output_keys(Json graph_module) {
  std::vector<std::string> leaves;
  if (!graph_module.has("module_call_graph")) return leaves;
  const std::vector<Json> modules = graph_module["module_call_graph"].items();
  if (modules.empty() || !modules.front().has("signature")) return leaves;

  // It is JSON in a string: a version, and the tree.
  const JsonDocument spec(modules.front()["signature"]["out_spec"].text());
  const std::vector<Json> parts = spec.root().items();
  if (!parts.empty()) add_leaves(parts.back(), "", false, leaves);
  return leaves;
}

}  // namespace strop::formats::pt2
