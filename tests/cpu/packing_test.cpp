#include <gtest/gtest.h>

#include <future>

#include "allocations.h"
#include "cache/model_cache.h"
#include "cpu/plan.h"
#include "cpu/providers/native/instruction_set.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "ir/print.h"
#include "passes/pipeline.h"
#include "reference/reference.h"
#include "samples.h"
#include "support/temporary_directory.h"
#include "testing/checks.h"

namespace strop::test {
namespace {

TEST(WeightPool, HandsOutWhatWasPackedWithoutFilling) {
  cpu::WeightPool packing;
  for (const int value : {7, 8, 7}) packing.pack<int>(3, [&](int* packed) { packed[2] = value; });

  cpu::WeightPool loading(std::move(packing).packed());
  const auto load = [&] { return loading.pack<int>(3, [](int*) { ADD_FAILURE(); })[2]; };
  for (const int value : {7, 8, 7}) EXPECT_EQ(load(), value);
  EXPECT_EQ(loading.bytes(), 2 * 3 * sizeof(int));
  EXPECT_TRUE(fails_with("other weights than it packed", load));
}

// A convolution whose weights the passes transpose and scale.
struct FoldedLayer {
  explicit FoldedLayer(std::int64_t taps) {
    Random random;
    Model model(random);
    Value& stored = model.weights({150, 24, taps, taps});
    Value& weights = model.add(Transpose{{0, 2, 3, 1}}, {&stored});
    Value& layer = model.add(Conv{Window(2)}, {&model.input({1, 20, 20, 24}), &weights});
    graph = model.finish(model.add(Binary{Binary::Kind::Mul}, {&layer, &model.constant({150})}));
    inputs = random.inputs_for(graph);
    expected = reference::run(graph, inputs);
    passes::optimize(graph);
  }

  Graph graph;
  Tensors inputs;
  Tensors expected;
};

TEST(Packing, FoldedWeightsNeverExistWhole) {
  if (cpu::native::best_instruction_set() == nullptr) GTEST_SKIP() << "no native kernels";
  for (const std::int64_t taps : {1, 3, 5}) {
    const FoldedLayer layer(taps);
    const Tensors outputs = cpu::Plan(layer.graph.clone(), {}).run(layer.inputs);
    EXPECT_TRUE(layer.graph.nodes<Conv>().front()->input(1).constant()->is_deferred()) << taps;
    EXPECT_TRUE(matches(outputs, layer.expected, 1e-4)) << taps;
  }
}

TEST(Packing, ARunThatPacksFoldedWeightsAllocatesNothing) {
  if (cpu::native::best_instruction_set() == nullptr) GTEST_SKIP() << "no native kernels";
  const FoldedLayer layer(3);
  cpu::Plan plan(layer.graph.clone(), {.goal = Goal::Ram});
  Tensor output(layer.expected.front().type());
  const void* from = layer.inputs.front().bytes().data();
  void* to = output.mutable_bytes().data();
  EXPECT_EQ(count_allocations([&] { plan.run({&from, 1}, {&to, 1}); }), 0);
  EXPECT_TRUE(matches({output}, layer.expected, 1e-4));
}

// Sparing memory makes the weights whole while the other plans are reading them by slices.
TEST(Packing, PlansMayFoldTheSameWeightsAtOnce) {
  const FoldedLayer layer(3);
  std::vector<std::future<Tensors>> results;
  for (const Goal goal : {Goal::Balanced, Goal::Balanced, Goal::Ram, Goal::Ram}) {
    results.push_back(std::async(std::launch::async, [&layer, goal] {
      return cpu::Plan(layer.graph.clone(), {.goal = goal}).run(layer.inputs);
    }));
  }
  for (auto& result : results) EXPECT_TRUE(matches(result.get(), layer.expected, 1e-4));
}

// All graphs share one file, so each first meets the weights of the one before it.
TEST(Packing, ACachedPlanGivesTheSameBytes) {
  const TemporaryDirectory folder;
  const auto files = std::make_shared<const cache::ModelCache>(folder.path(), "model");
  for (const Sampler& sampler : all_samplers()) {
    Random random;
    for (int i = 0; i < case_count(4); ++i) {
      const Graph graph = sampler.make(random);
      SCOPED_TRACE(to_string(graph));
      const Tensors inputs = random.inputs_for(graph);
      cpu::Plan plain(graph.clone(), {});
      const Tensors expected = plain.run(inputs);
      for (const char* start : {"filling", "mapping"}) {
        cpu::Plan cached(graph.clone(), {.cache = files});
        ASSERT_TRUE(cached.run(inputs) == expected) << start << ", seed " << test_seed();
        EXPECT_EQ(cached.schedule().weight_bytes, plain.schedule().weight_bytes);
      }
    }
  }
}

}  // namespace
}  // namespace strop::test
