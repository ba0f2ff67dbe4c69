#include "driver/unsupported.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/ops/unsupported.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {
namespace {

UnsupportedOperator entry_for(const Node& node, std::string reason) {
  return {std::string(node.op().name()), node.source(), std::move(reason)};
}

std::string quoted_names(const std::vector<std::string>& names) {
  constexpr size_t kMostNames = 8;
  std::vector<std::string> shown;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMostNames))) {
    shown.push_back("'" + printable(name) + "'");
  }
  if (names.size() > kMostNames) shown.push_back(fmt::format("{} more", names.size() - kMostNames));
  return join(shown, ", ");
}

}  // namespace

std::vector<UnsupportedOperator> unsupported_in(const Graph& graph) {
  std::vector<UnsupportedOperator> found;
  for (const Node* node : graph.nodes()) {
    if (const auto* unsupported = node->get_if<Unsupported>()) {
      found.push_back(entry_for(*node, unsupported->reason));
    } else if (auto reason = reference::why_unsupported(*node)) {
      found.push_back(entry_for(*node, std::move(*reason)));
    }
  }
  return found;
}

std::vector<UnsupportedOperator> unsupported_on(const Target& target, const Model& model,
                                                const Graph& deployed) {
  // The passes did not run on such a graph, so the target's verdicts would be about other nodes.
  if (!model.unsupported.empty()) return model.unsupported;

  std::vector<UnsupportedOperator> found;
  for (const Node* node : deployed.nodes()) {
    if (auto reason = target.why_unsupported(*node)) {
      found.push_back(entry_for(*node, std::move(*reason)));
    }
  }
  return found;
}

void refuse_unsupported(const std::string& model, std::span<const UnsupportedOperator> operators) {
  if (operators.empty()) return;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> names_by_cause;
  for (const auto& [kind, source, reason] : operators) {
    names_by_cause[{kind, reason}].push_back(source);
  }
  std::string list;
  for (const auto& [cause, names] : names_by_cause) {
    const auto& [kind, reason] = cause;
    list += fmt::format("  {} at {}{}\n", printable(kind), quoted_names(names),
                        reason.empty() ? "" : ": " + reason);
  }
  fail(
      "{}: {}:\n{}Replace {} in the model, or cut the model there. `strop ops` lists what is "
      "supported",
      model, counted(std::ssize(operators), "unsupported operator"), list,
      operators.size() == 1 ? "it" : "them");
}

}  // namespace strop::driver
