#include <gtest/gtest.h>

#include <set>
#include <unordered_map>

#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/native_provider.h"
#include "cpu/trial.h"
#include "ir/print.h"
#include "reference/reference.h"
#include "samples.h"
#include "testing/checks.h"
#include "tile_model.h"

namespace strop::test {
namespace {

using Values = std::unordered_map<const Value*, Tensor>;

// Every value of a graph on random inputs, as the reference computes it.
Values reference_values(const Graph& graph, Random& random) {
  Values values;
  reference::Interpreter(graph).run(random.inputs_for(graph),
                                    [&](const Node& node, const Tensors& in, const Tensors& out) {
                                      for (size_t i = 0; i < in.size(); ++i)
                                        values.emplace(&node.input(i), in[i]);
                                      for (size_t i = 0; i < out.size(); ++i)
                                        values.emplace(&node.output(i), out[i]);
                                    });
  return values;
}

testing::AssertionResult offer_matches(const cpu::Offer& offer, const Values& values,
                                       cpu::Resources& resources) {
  constexpr double kTolerance = 3e-5;
  cpu::Trial trial(offer, resources);
  for (const Value* input : cpu::outside_inputs(offer.nodes)) {
    if (input->constant() == nullptr) trial.set_input(*input, values.at(input));
  }
  trial.run();
  Tensors expected;
  for (const Value* output : offer.nodes.back()->outputs()) expected.push_back(values.at(output));
  return matches(trial.outputs(), expected, offer.is_exact ? 0 : kTolerance);
}

// Checks every offer, whether or not a plan would choose it, and notes its implementation.
void check_every_offer(const Graph& graph, const Values& values, const cpu::Provider& provider,
                       Goal goal, cpu::Resources& resources, std::set<std::string>& tested) {
  for (const Node* node : graph.nodes()) {
    const cpu::Settings settings = {resources.threads.count(), goal};
    for (const cpu::Offer& offer : provider.consider(*node, settings).offers) {
      tested.insert(offer.implementation);
      ASSERT_TRUE(offer_matches(offer, values, resources))
          << offer.implementation << " from " << offer.nodes.front()->name() << " to "
          << offer.nodes.back()->name() << " on " << settings.threads << " threads, seed "
          << test_seed() << "\n"
          << to_string(graph);
    }
  }
}

TEST(Native, EveryKernelMatchesTheReferenceOnEveryInstructionSet) {
  std::vector<cpu::native::InstructionSet> sets = cpu::native::available_instruction_sets();
  if (sets.empty()) GTEST_SKIP() << "this CPU has no native kernels";
  sets.push_back(with_modelled_tiles(sets.front()));

  std::set<std::string> tested;
  cpu::Resources alone(1);
  cpu::Resources together(2);
  cpu::Resources crowd(5);
  for (const Sampler& sampler : all_samplers()) {
    Random random;
    for (int i = 0; i < case_count(sampler.quick_cases); ++i) {
      const Graph graph = sampler.make(random);
      const Values values = reference_values(graph, random);
      cpu::Resources& resources = i % 2 == 0 ? alone : i % 8 == 3 ? crowd : together;
      for (const cpu::native::InstructionSet& set : sets) {
        SCOPED_TRACE(set.name);
        ASSERT_NO_FATAL_FAILURE(check_every_offer(graph, values, *cpu::make_native_provider(&set),
                                                  i % 5 == 4 ? Goal::Ram : Goal::Balanced,
                                                  resources, tested));
      }
    }
  }
  for (const auto& [name, consider, results, precision] : cpu::native::kImplementations) {
    EXPECT_EQ(tested.contains(std::string(name)), precision == cpu::Precision::Float32) << name;
  }
}

}  // namespace
}  // namespace strop::test
