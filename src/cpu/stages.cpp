#include "cpu/stages.h"

#include "support/error.h"

namespace strop::cpu {

Nodes Stage::nodes() const {
  Nodes all;
  for (const Candidate* choice : choices) {
    all.insert(all.end(), choice->offer.nodes.begin(), choice->offer.nodes.end());
  }
  return all;
}

std::vector<Stage> group_into_stages(const Choices& choices) {
  std::vector<Stage> stages;
  for (const Candidate* choice : choices) {
    if (choice->is_view()) continue;
    const bool joins = !stages.empty() && choice->provider->joins_offers() &&
                       stages.back().choices.back()->provider == choice->provider;
    if (!joins) stages.emplace_back();
    stages.back().choices.push_back(choice);
  }
  return stages;
}

std::unique_ptr<Kernel> prepare_kernel(const Stage& stage, Resources& resources) {
  const Candidate& first = *stage.choices.front();
  return with_context(describe(*first.offer.nodes.front()), [&] {
    return stage.choices.size() == 1 ? first.offer.prepare(resources)
                                     : first.provider->prepare_joined(stage.nodes(), resources);
  });
}

}  // namespace strop::cpu
