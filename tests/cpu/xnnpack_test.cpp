#include <gtest/gtest.h>

#include "cpu/deviations.h"
#include "cpu/plan.h"
#include "cpu/registry.h"
#include "ir/ops/conv.h"
#include "ir/print.h"
#include "reference/reference.h"
#include "samples.h"
#include "testing/checks.h"

#if STROP_XNNPACK

namespace strop::test {
namespace {

TEST(Xnnpack, MatchesTheReferenceOnWhateverItAccepts) {
  for (const Sampler& sampler : float_samplers()) {
    // XNNPACK has no such layers.
    if (sampler.name == "recurrent" || sampler.name == "fft" || sampler.name == "trees") continue;
    Random random;
    int accepted = 0;
    for (int i = 0; i < case_count(sampler.quick_cases); ++i) {
      const Graph graph = sampler.make(random);
      const Tensors inputs = random.inputs_for(graph);
      cpu::Plan plan(graph.clone(), {.prefer = {"xnnpack", "reference"}});
      for (const cpu::Candidate* choice : plan.choices()) accepted += choice->rank == 0 ? 1 : 0;
      ASSERT_TRUE(matches(plan.run(inputs), reference::run(graph, inputs), 1e-4))
          << "seed " << test_seed() << "\n"
          << to_string(graph);
    }
    EXPECT_GT(accepted, 0) << sampler.name;
  }
}

TEST(Xnnpack, DeclinesATransposedConvolutionWhoseOutputIsSmallerThanItsStride) {
  Random random;
  Model model(random);
  const WindowAxis axis = {.stride = 3, .pad_before = 1, .pad_after = 1};
  Value& output = model.add(ConvTranspose{{axis, axis}},
                            {&model.input({1, 1, 1, 2}), &model.weights({2, 3, 3, 2})});
  EXPECT_TRUE(fails_with("the output is smaller than the stride", [&] {
    const cpu::Plan plan(model.finish(output), {.prefer = {"xnnpack"}, .force = true});
  }));
}

TEST(Xnnpack, DeclaresItsInt8RoundingAndKeepsToIt) {
  Random random;
  cpu::Plan plan(small_int8_network(random), {.prefer = {"xnnpack"}, .force = true});
  const Step step = plan.schedule().steps.at(0);
  EXPECT_TRUE(step.notes.at(0).starts_with("XNNPACK rounds int8"));
  const auto verification = cpu::verify_deviations(plan, random.inputs_for(plan.graph()));
  ASSERT_TRUE(verification.has_value());
  EXPECT_TRUE(verification->passed) << verification->summary;
}

// Only packing the weights shows that the scales are out of XNNPACK's range.
TEST(Xnnpack, PacksInt8WeightsOnTrialOnlyWhereItMayBeChosen) {
  Random random;
  Model model(random);
  const Quantization whole = Quantization::per_tensor(1, 0);
  Value& weights = model.graph().add_constant(Tensor::of<std::int8_t>({1, 1, 1, 1}, {1}, whole));
  const Graph graph =
      model.finish(model.add(Conv{{WindowAxis(), WindowAxis()}},
                             {&model.input({DType::Int8, {1, 2, 2, 1}, whole}), &weights},
                             Quantization::per_tensor(1e-3F, 0)));
  const cpu::Providers providers = cpu::built_in_providers();
  EXPECT_EQ(cpu::collect_candidates(graph, providers, {}).withheld.size(), 1);
  EXPECT_TRUE(fails_with("does not accept its types, scales", [&] {
    const cpu::Plan plan(graph.clone(), {.prefer = {"xnnpack"}, .force = true});
  }));
}

}  // namespace
}  // namespace strop::test

#endif
