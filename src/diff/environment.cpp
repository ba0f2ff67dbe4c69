#include "diff/environment.h"

#include <set>
#include <tuple>

#include "runs/record.h"
#include "support/text.h"

namespace strop::diff {
namespace {

runs::Variables facts_of(const runs::Run& run) {
  const runs::Environment& environment = run.environment;
  runs::Variables facts = environment.variables;
  // These differ between any two runs.
  for (const char* name : {"_", "PWD", "OLDPWD", "SHLVL", runs::kRecordVariable}) facts.erase(name);

  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) facts[name] = value;
  };
  add("(command)", run.command);
  add("(compilers)", join(environment.compilers, "\n"));
  add("(CPU)", environment.cpu);
  add("(GPUs)", join(environment.gpus, "\n"));
  add("(nvcc)", environment.nvcc_version);
  return facts;
}

std::optional<std::string> value_of(const runs::Variables& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found != facts.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::vector<EnvironmentChange> compare_environments(const std::vector<SuitePair>& suites) {
  std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> found;
  for (const SuitePair& suite : suites) {
    if (suite.before == nullptr || suite.after == nullptr) continue;
    const Sides<runs::Variables> facts = {facts_of(*suite.before), facts_of(*suite.after)};
    for (const runs::Variables* side : {&facts.before, &facts.after}) {
      for (const auto& [name, value] : *side) {
        const auto before = value_of(facts.before, name);
        const auto after = value_of(facts.after, name);
        if (before != after) found.emplace(name, before, after);
      }
    }
  }
  std::vector<EnvironmentChange> changes;
  changes.reserve(found.size());
  for (const auto& [name, before, after] : found) changes.push_back({name, {before, after}});
  return changes;
}

}  // namespace strop::diff
