#include <gtest/gtest.h>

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

TEST(Packing, FoldedWeightsNeverExistWhole) {
  if (cpu::native::best_instruction_set() == nullptr) GTEST_SKIP() << "no native kernels";
  Random random;
  for (const std::int64_t taps : {1, 3, 5}) {
    Model model(random);
    Value& stored = model.weights({150, 24, taps, taps});
    Value& weights = model.add(Transpose{{0, 2, 3, 1}}, {&stored});
    Value& layer = model.add(Conv{Window(2)}, {&model.input({1, 20, 20, 24}), &weights});
    const Graph source =
        model.finish(model.add(Binary{Binary::Kind::Mul}, {&layer, &model.constant({150})}));
    Graph folded = source.clone();
    passes::optimize(folded);
    const Tensor constant = *folded.nodes<Conv>().front()->input(1).constant();

    const Tensors inputs = random.inputs_for(source);
    const Tensors outputs = cpu::Plan(std::move(folded), {}).run(inputs);
    EXPECT_TRUE(constant.is_deferred()) << taps;
    EXPECT_TRUE(matches(outputs, reference::run(source, inputs), 1e-4)) << taps;
  }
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
