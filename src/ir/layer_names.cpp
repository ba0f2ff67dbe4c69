#include "ir/layer_names.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "support/wildcards.h"

namespace strop {

// A node without a source has the name that it was read under, and a number after that for each
// time that it was made anew.
std::string layer_of(const Node& node) {
  if (!node.origin().sources.empty()) return node.source();
  std::string_view name = node.name();
  for (size_t dot = name.rfind('.'); dot != std::string_view::npos; dot = name.rfind('.')) {
    if (!parse_count(name.substr(dot + 1))) break;
    name = name.substr(0, dot);
  }
  return std::string(name);
}

std::set<std::string> layer_names(const Graph& graph) {
  std::set<std::string> names;
  for (const Node* node : graph.nodes()) names.insert(layer_of(*node));
  return names;
}

std::string first_few(const std::set<std::string>& names) {
  constexpr size_t kMostNames = 8;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > kMostNames) {
    shown.resize(kMostNames);
    shown.push_back(fmt::format("and {} more", names.size() - kMostNames));
  }
  return join(shown, ", ");
}

bool matches_layer(const std::string& pattern, const Node& node) {
  // A name may itself hold brackets, which a pattern would read as a set of characters.
  const auto matches = [&](const std::string& name) {
    return name == pattern || matches_wildcards(pattern, name);
  };
  return matches(layer_of(node)) || matches(node.source()) ||
         std::ranges::any_of(node.origin().sources, matches);
}

void require_matching_layer(std::string_view flag, const std::string& pattern, const Graph& graph) {
  const auto is_named = [&](const Node* node) { return matches_layer(pattern, *node); };
  require(std::ranges::any_of(graph.nodes(), is_named),
          "{}: '{}' matches no layer. The layers are {}", flag, pattern,
          first_few(layer_names(graph)));
}

}  // namespace strop
