#include <gtest/gtest.h>

#include "cpu/host_target.h"
#include "cpu/plan.h"
#include "ir/ops/unary.h"
#include "models.h"
#include "negating_provider.h"
#include "testing/checks.h"

namespace strop::test {
namespace {

using Names = std::vector<std::string>;

Names step_names(Graph graph, const NegatingProvider& toy, const cpu::HostOptions& options = {}) {
  Names names;
  const cpu::Plan plan(std::move(graph), options, providers_with(toy));
  for (const Step& step : plan.schedule().steps) names.push_back(step.name);
  return names;
}

TEST(Selection, TakesTheCheapestCover) {
  NegatingProvider toy;
  toy.pair_ns = 1.9;
  EXPECT_EQ(step_names(negations(4), toy), (Names{"toy/pair:node0+1", "toy/pair:node2+1"}));
  toy.pair_ns = 2.1;
  EXPECT_EQ(step_names(negations(2), toy), (Names{"toy/one:node0", "toy/one:node1"}));
}

TEST(Selection, PreferenceOutranksCost) {
  EXPECT_EQ(step_names(negations(2), {}, {.prefer = {"toy/one", "toy"}}),
            (Names{"toy/one:node0", "toy/one:node1"}));
  EXPECT_EQ(step_names(negations(1), {}, {.prefer = {"toy/pair", "reference"}}),
            (Names{"reference/plain:node0"}));
}

TEST(Selection, ExplainsEveryOfferAndRefusal) {
  Random random;
  Model model(random);
  Value& negated = model.add(Unary{Unary::Kind::Neg}, {&model.input({4})});
  const cpu::Plan plan(model.finish(model.add(Unary{Unary::Kind::Abs}, {&negated})),
                       {.prefer = {"reference"}}, providers_with({}));
  const Schedule schedule = plan.schedule();
  const auto alternative = [&](size_t step, const std::string& name) {
    for (const Alternative& found : schedule.steps.at(step).alternatives) {
      if (found.implementation == name) return found;
    }
    return Alternative{};
  };
  EXPECT_TRUE(alternative(0, "reference/plain").chosen);
  EXPECT_FALSE(alternative(0, "toy/one").chosen);
  EXPECT_EQ(alternative(0, "toy/one").verdict, "node0: estimated 0.0 us, not preferred");
  EXPECT_EQ(alternative(1, "toy/one").verdict, "node1: declined, it only negates");
}

TEST(Selection, ForceNamesTheMissAndItsReason) {
  EXPECT_TRUE(fails_with("Conv 'layers.1' (toy/one: it only negates", [] {
    Random random;
    step_names(small_network(random), {}, {.prefer = {"toy"}, .force = true});
  }));
  EXPECT_EQ(step_names(negations(1), {}, {.prefer = {"toy"}, .force = true}).size(), 1);
}

TEST(Selection, BadOptionsListTheRealOnes) {
  EXPECT_TRUE(fails_with("reference", [] { cpu::make_target({.prefer = {"gpu"}}); }));
  EXPECT_TRUE(fails_with("It has: plain", [] { cpu::make_target({.prefer = {"reference/x"}}); }));
  EXPECT_TRUE(fails_with("--force needs --prefer", [] { cpu::make_target({.force = true}); }));
  EXPECT_TRUE(fails_with("--threads must be", [] { cpu::make_target({.threads = 0}); }));
}

}  // namespace
}  // namespace strop::test
