#include "cpu/tuning.h"

#include <gtest/gtest.h>

#include "cpu/selection.h"
#include "negating_provider.h"
#include "support/temporary_directory.h"

namespace strop::test {
namespace {

// Which of the toy provider's offers wins for two negations.
std::string tuned_choice(const NegatingProvider& toy, cpu::TuningCache& cache) {
  const Graph graph = negations(2);
  const cpu::Providers providers = providers_with(toy);
  const cpu::HostOptions options = {.prefer = {"toy"}};
  cpu::Candidates candidates = cpu::collect_candidates(graph, providers, options);
  cpu::tune(candidates, options, cache);
  for (const cpu::Candidate& candidate : candidates.offered) {
    if (candidate.name() == "toy/pair") {
      EXPECT_EQ(candidate.estimate_ns, toy.pair_ns);
    }
  }
  return cpu::select(graph, candidates, options).front()->name();
}

TEST(Tuning, StoredTimesOverruleTheEstimates) {
  const std::string negation = " | Neg  float32[2,3]";
  const std::string settings = " threads 1 goal 0 estimate 1";
  for (const auto& [pair_ns, winner] : {std::pair(1e9, "toy/one"), std::pair(0.0, "toy/pair")}) {
    cpu::TuningCache cache({}, "some CPU");
    cache.add("toy/one" + settings + negation, 100);
    cache.add("toy/pair" + settings + negation + negation, pair_ns);
    EXPECT_EQ(tuned_choice({}, cache), winner);
  }
}

TEST(TuningCache, KeepsWhatAnotherWroteMeanwhile) {
  const TemporaryDirectory folder;
  cpu::TuningCache first(folder.path(), "some CPU");
  cpu::TuningCache second(folder.path(), "some CPU");
  first.add("a step", 1.5);
  second.add("another step", 20);
  first.save();
  second.save();

  const cpu::TuningCache later(folder.path(), "some CPU");
  EXPECT_EQ(later.find("a step"), 1.5);
  EXPECT_EQ(later.find("another step"), 20);
  EXPECT_EQ(cpu::TuningCache(folder.path(), "another CPU").find("a step"), std::nullopt);
}

}  // namespace
}  // namespace strop::test
