#include "formats/common/cut.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::formats {
namespace {

using Names = std::vector<std::string> Step::*;

// The steps that can be reached from `names`: those that have one among their `entries`, and so on
// through their `exits`. The names that are passed are added to `names`.
std::vector<bool> reach(const Dataflow& flow, std::unordered_set<std::string>& names,
                        std::array<Names, 2> entries, std::array<Names, 2> exits) {
  std::unordered_multimap<std::string_view, size_t> steps_by_entry;
  for (size_t i = 0; i < flow.steps.size(); ++i) {
    for (const Names list : entries) {
      for (const std::string& name : flow.steps[i].*list) steps_by_entry.emplace(name, i);
    }
  }
  std::vector<bool> is_reached(flow.steps.size());
  std::vector<std::string> pending(names.begin(), names.end());
  while (!pending.empty()) {
    auto [entry, end] = steps_by_entry.equal_range(pending.back());
    pending.pop_back();
    for (; entry != end; ++entry) {
      if (is_reached[entry->second]) continue;
      is_reached[entry->second] = true;
      for (const Names list : exits) {
        for (const std::string& name : flow.steps[entry->second].*list) {
          if (names.insert(name).second) pending.push_back(name);
        }
      }
    }
  }
  return is_reached;
}

constexpr std::array<Names, 2> kTaken = {&Step::reads, &Step::observes};
constexpr std::array<Names, 2> kGiven = {&Step::writes, &Step::changes};

// "features.3" holds "features.3.conv".
bool lies_in(std::string_view layer, std::string_view scope) {
  return layer.starts_with(scope) &&
         (layer.size() == scope.size() || layer[scope.size()] == '.' || layer[scope.size()] == '/');
}

std::string tensor_called(const Dataflow& flow, const std::string& name) {
  const auto output = std::ranges::find(flow.outputs, name, &NamedTensor::name);
  if (output != flow.outputs.end()) return output->tensor;
  std::vector<std::string> known;
  for (const Step& step : flow.steps) {
    if (std::ranges::count(step.writes, name) > 0) return name;
    known.insert(known.end(), step.writes.begin(), step.writes.end());
    known.insert(known.end(), step.layers.begin(), step.layers.end());
  }
  for (const Step& step : std::views::reverse(flow.steps)) {
    const auto is_meant = [&](const std::string& layer) { return lies_in(layer, name); };
    if (!step.writes.empty() && std::ranges::any_of(step.layers, is_meant)) return step.writes[0];
  }
  const std::optional<std::string> near = nearest_name(name, known);
  fail("--outputs: no layer computes '{}'. {}`strop inspect --graph` shows the layers",
       printable(name), near ? "Did you mean " + printable(*near) + "? " : "");
}

}  // namespace

void Cut::drop_inputs_from(std::vector<std::string>& inputs, ReadOptions& options) const {
  const auto is_dropped = [&](const std::string& input) { return !needed.contains(input); };
  for (const std::string& input : inputs | std::views::filter(is_dropped)) options.unpin(input);
  std::erase_if(inputs, is_dropped);
}

Cut cut_at(const Dataflow& flow, std::span<const std::string> names) {
  Cut cut;
  for (const std::string& name : names) {
    require(!name.empty(), "--outputs has an empty name. Part the names by single commas");
    require(std::ranges::count(cut.outputs, name, &NamedTensor::name) == 0,
            "--outputs names '{}' twice. Leave one out", printable(name));
    cut.outputs.push_back({name, tensor_called(flow, name)});
    cut.needed.insert(cut.outputs.back().tensor);
  }
  cut.keeps_step = reach(flow, cut.needed, kGiven, kTaken);
  return cut;
}

std::vector<std::string> names_before(const Dataflow& flow, const std::set<std::string>& layers) {
  const auto is_named = [&](const Step& step) {
    return std::ranges::any_of(step.layers,
                               [&](const auto& name) { return layers.contains(name); });
  };
  std::unordered_set<std::string> lost(layers.begin(), layers.end());
  for (const Step& step : flow.steps | std::views::filter(is_named)) {
    for (const Names list : kGiven) lost.insert((step.*list).begin(), (step.*list).end());
  }
  const std::vector<bool> is_lost = reach(flow, lost, kTaken, kGiven);
  std::unordered_set<std::string> from_inputs(flow.inputs.begin(), flow.inputs.end());
  const std::vector<bool> follows_inputs = reach(flow, from_inputs, kTaken, kGiven);

  std::unordered_set<std::string> wanted;
  for (const NamedTensor& output : flow.outputs) wanted.insert(output.tensor);
  for (size_t i = 0; i < flow.steps.size(); ++i) {
    const Step& step = flow.steps[i];
    if (is_lost[i] || is_named(step)) wanted.insert(step.reads.begin(), step.reads.end());
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < flow.steps.size(); ++i) {
    for (const std::string& tensor : flow.steps[i].writes) {
      if (!follows_inputs[i] || lost.contains(tensor) || !wanted.contains(tensor)) continue;
      // A converter joins the names of all that it fused into one tensor's.
      const bool is_unwieldy = tensor.find_first_of(",;") != std::string::npos;
      const bool is_first = tensor == flow.steps[i].writes.front();
      names.push_back(is_unwieldy && is_first ? flow.steps[i].layers.front() : tensor);
    }
  }
  return names;
}

}  // namespace strop::formats
