#include "driver/unsupported.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "driver/states.h"
#include "formats/model_file.h"
#include "ir/ops/unsupported.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/os/child.h"
#include "support/text.h"
#include "support/warnings.h"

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

std::string advice_on_cutting(const Model& model) {
  constexpr size_t kMostOutputs = 32;
  const std::span names(model.supported_cut);
  // What a target lacks is a node of the optimized graph, which the file need not have.
  if (model.unsupported.empty()) return ", or cut the model there with --outputs";
  if (names.empty()) return "";
  return ", or take the part that comes before: --outputs " +
         printable(
             os::quote_for_shell(join(names.first(std::min(names.size(), kMostOutputs)), ",")));
}

}  // namespace

std::vector<UnsupportedOperator> unsupported_in(const Graph& graph) {
  std::vector<UnsupportedOperator> found;
  std::set<std::array<std::string, 3>> seen;  // Each step of a loop repeats its body's operators.
  for (const Node* node : graph.nodes()) {
    const auto* unsupported = node->get_if<Unsupported>();
    const std::optional<std::string> reason =
        unsupported != nullptr ? unsupported->reason : reference::why_unsupported(*node);
    if (!reason) continue;
    UnsupportedOperator entry = entry_for(*node, *reason);
    const auto& [kind, source, why] = entry;
    if (seen.insert({kind, source, why}).second) found.push_back(entry);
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

// The cut is tried, so that no user is sent to one that fails in turn.
std::vector<std::string> cut_before(std::span<const UnsupportedOperator> operators,
                                    const MappedFile& file, formats::ReadOptions options,
                                    const StatePairs& states) {
  std::set<std::string> layers;
  for (const UnsupportedOperator& op : operators) layers.insert(op.source);
  std::vector<std::string> repeated;
  const CollectedWarnings silenced(repeated);
  try {
    const std::vector<std::string> cut = formats::outputs_before(file, options, layers);
    options.outputs = with_states(cut, states);
    const bool works =
        !cut.empty() && unsupported_in(formats::read_model(file, options).graph).empty();
    return works ? cut : std::vector<std::string>();
  } catch (const Error&) {
    return {};
  }
}

void refuse_unsupported(const Model& model, std::span<const UnsupportedOperator> operators) {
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
  fail("{}: {}:\n{}Replace {} in the model{}\n`strop ops` lists what is supported", model.name,
       counted(std::ssize(operators), "unsupported operator"), list,
       operators.size() == 1 ? "it" : "them", advice_on_cutting(model));
}

}  // namespace strop::driver
