#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "arithmetic/real_functions.h"
#include "cpu/plan.h"
#include "cpu/providers/native/instruction_set.h"
#include "cpu/providers/native/native_provider.h"
#include "cpu/providers/native/simd/elementwise.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/print.h"
#include "samples.h"

namespace strop::test {
namespace {

class NativeChoices : public testing::Test {
 protected:
  void SetUp() override {
    if (cpu::native::best_instruction_set() == nullptr) GTEST_SKIP() << "no native kernels";
  }

  Schedule schedule_for(Value& output, Goal goal = Goal::Balanced) {
    return cpu::Plan(model.finish(output), {.goal = goal}).schedule();
  }

  Random random;
  Model model{random};
};

TEST_F(NativeChoices, AWideTensorInsideADepthwiseBlockNeverReachesTheArena) {
  Value& wide = model.conv(model.input({1, 96, 96, 16}), 96, 1);
  const std::int64_t wide_bytes = wide.type().bytes();
  const Schedule schedule = schedule_for(model.conv(model.conv(wide, 96, 3, 1, 96), 16, 1));
  EXPECT_EQ(schedule.steps.at(0).name, "native/depthwise:node0+2");
  EXPECT_LT(schedule.arena_bytes, wide_bytes / 2);
}

TEST_F(NativeChoices, NorDoesAWideTensorOfInt8OrInt16) {
  for (const DType dtype : {DType::Int8, DType::Int16}) {
    const Quantization scale = Quantization::per_tensor(0.01F, 0);
    Model block(random);
    const auto conv = [&](Value& input, const Shape& filter) -> Value& {
      Value& weights = block.graph().add_constant(random.tensor({DType::Int8, filter, scale}));
      const Window window(2, {.pad_before = filter[1] / 2, .pad_after = filter[1] / 2});
      return block.add(Conv{window, input.shape()[3] / filter[3]}, {&input, &weights}, scale);
    };
    Value& wide = conv(block.input({dtype, {1, 128, 96, 8}, scale}), {96, 1, 1, 8});
    const std::int64_t wide_bytes = wide.type().bytes();
    const Schedule schedule =
        cpu::Plan(block.finish(conv(conv(wide, {96, 3, 3, 1}), {8, 1, 1, 96})), {}).schedule();
    EXPECT_EQ(schedule.steps.at(0).name, "native/int8_depthwise:node0+2");
    EXPECT_LT(schedule.arena_bytes, wide_bytes / 2);
  }
}

TEST_F(NativeChoices, WinogradTakesALarge3x3Layer) {
  const Schedule schedule = schedule_for(model.conv(model.input({1, 40, 40, 64}), 64, 3));
  EXPECT_EQ(schedule.steps.at(0).implementation, "native/winograd");
}

// With instructions for bytes, Winograd's quarter of the products saves only half of their time.
TEST_F(NativeChoices, Int8WinogradLeavesLayersWithFewChannels) {
  const cpu::native::InstructionSet& set = *cpu::native::best_instruction_set();
  if (std::string_view(set.name) != "AVX-512 VNNI") GTEST_SKIP() << "needs AVX-512 VNNI";
  const auto choice_for = [&](std::int64_t inputs, std::int64_t outputs, int threads) {
    const Quantization scale = Quantization::per_tensor(0.01F, 0);
    Model layer(random);
    Value& input = layer.input({DType::Int8, {1, 66, 66, inputs}, scale});
    Value& weights =
        layer.graph().add_constant(random.tensor({DType::Int8, {outputs, 3, 3, inputs}, scale}));
    Value& output = layer.add(Conv{Window(2)}, {&input, &weights}, scale);
    return cpu::Plan(layer.finish(output), {threads}).schedule().steps.at(0).implementation;
  };
  EXPECT_EQ(choice_for(64, 64, 1), "native/int8_winograd");
  EXPECT_EQ(choice_for(64, 64, 2), "native/int8_winograd");
  EXPECT_EQ(choice_for(32, 16, 1), "native/int8_layer");
  EXPECT_EQ(choice_for(16, 64, 2), "native/int8_layer");
}

TEST_F(NativeChoices, EveryFormOfAttentionIsOfferedAsOneStep) {
  const auto provider = cpu::make_native_provider(cpu::native::best_instruction_set());
  for (int i = 0; i < case_count(100); ++i) {
    const Graph graph = sample_attention(random);
    const std::vector<cpu::Offer> offers =
        provider->consider(*graph.nodes<Softmax>().front(), {}).offers;
    const auto offer = std::ranges::find(offers, "attention", &cpu::Offer::implementation);
    ASSERT_NE(offer, offers.end()) << to_string(graph);
    for (const Node* node : graph.nodes()) {
      if (node->effect() == Effect::Moves || node->is<Binary>()) continue;
      EXPECT_EQ(std::ranges::count(offer->nodes, node), 1) << node->name() << to_string(graph);
    }
  }
}

// A guard uses the scores or the weights twice, so the offer spans several of selection's trees.
TEST_F(NativeChoices, EveryFormOfAttentionIsChosen) {
  for (int i = 0; i < case_count(100); ++i) {
    Graph graph = sample_attention(random);
    const std::string text = to_string(graph);
    const Schedule schedule = cpu::Plan(std::move(graph), {}).schedule();
    EXPECT_EQ(std::ranges::count(schedule.steps, "native/attention", &Step::implementation), 1)
        << text;
  }
}

TEST_F(NativeChoices, WhatOnlyLooksLikeAttentionIsNotOffered) {
  const auto provider = cpu::make_native_provider(cpu::native::best_instruction_set());
  const auto scores = [&](std::int64_t depth = 4) -> Value& {
    return model.add(MatMul{}, {&model.input({1, 6, depth}), &model.input({1, depth, 6})});
  };
  const auto is_offered = [&](Value& input, int axis = 2, std::int64_t value_heads = 1) {
    Value& weights = model.add(Softmax{axis}, {&input});
    model.add(MatMul{}, {&weights, &model.input({value_heads, 6, 5})});
    const std::vector<cpu::Offer> offers = provider->consider(*weights.producer(), {}).offers;
    return std::ranges::count(offers, "attention", &cpu::Offer::implementation) > 0;
  };
  const Binary add = {Binary::Kind::Add};
  EXPECT_TRUE(is_offered(scores()));
  EXPECT_FALSE(is_offered(scores(0))) << "no depth";
  EXPECT_FALSE(is_offered(scores(), 1)) << "another axis";
  EXPECT_FALSE(is_offered(scores(), 2, 3)) << "values with more heads";
  EXPECT_FALSE(is_offered(model.add(add, {&scores(), &model.input({3, 6, 6})}), 2, 3))
      << "a mask with more heads";
  Value& shared = scores();
  EXPECT_FALSE(is_offered(model.add(add, {&shared, &model.add(Softmax{1}, {&shared})})))
      << "a mask that is computed from the scores";
}

TEST_F(NativeChoices, OptimizingForRamKeepsWeightsOnlyOnce) {
  Value& output = model.conv(model.input({1, 14, 14, 128}), 256, 3);
  const std::int64_t weight_bytes = output.producer()->input(1).type().bytes();
  const Schedule schedule = schedule_for(output, Goal::Ram);
  EXPECT_EQ(schedule.weight_bytes, weight_bytes);
  EXPECT_LT(schedule.arena_bytes, weight_bytes);
}

// The softmaxes keep the layers from being fused.
std::int64_t weight_bytes_of_tied_layers(int count, const Shape& filter, std::int64_t groups,
                                         Goal goal) {
  Random random;
  Model model(random);
  const std::int64_t channels = filter[0];
  Value& weights = model.weights(filter);
  Value* x = &model.input({1, 24, 24, channels});
  const Window window(2, {.pad_before = filter[1] / 2, .pad_after = filter[1] / 2});
  for (int i = 0; i < count; ++i) {
    x = &model.add(Softmax{3}, {&model.add(Conv{window, groups}, {x, &weights})});
  }
  return cpu::Plan(model.finish(*x), {.goal = goal}).schedule().weight_bytes;
}

TEST_F(NativeChoices, LayersThatShareWeightsKeepThemOnce) {
  for (const Shape& filter : {Shape{64, 1, 1, 64}, Shape{64, 3, 3, 64}, Shape{64, 3, 3, 1}}) {
    for (const Goal goal : {Goal::Balanced, Goal::Ram}) {
      SCOPED_TRACE(to_string(filter));
      const std::int64_t groups = filter[0] / filter[3];
      const std::int64_t alone = weight_bytes_of_tied_layers(1, filter, groups, goal);
      EXPECT_LT(weight_bytes_of_tied_layers(6, filter, groups, goal), alone * 11 / 10);
    }
  }
}

TEST(WeightPool, GivesBackTheRoomOfACopyAndTellsNearCopiesApart) {
  constexpr std::int64_t kCount = 3000;
  cpu::WeightPool pool;
  const auto with_one_at = [&](std::int64_t index) {
    return pool.pack<float>(kCount, [&](float* packed) { packed[index] = 1; });
  };
  const float* first = with_one_at(100);
  EXPECT_EQ(with_one_at(100), first);
  const float* other = with_one_at(101);
  EXPECT_EQ(std::count(other, other + kCount, 1.0F), 1);
  EXPECT_EQ(other[101], 1);
  EXPECT_EQ(pool.bytes(), 2 * kCount * sizeof(float));
}

std::vector<float> floats_of_every_size() {
  using Limits = std::numeric_limits<float>;
  std::vector<float> floats = {0, Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()};
  for (int step = -400; step < 400; ++step) {
    const float magnitude = std::exp2(static_cast<float>(step) / (std::abs(step) < 200 ? 29 : 7));
    floats.insert(floats.end(), {magnitude, -magnitude});
  }
  floats.insert(floats.end(), {0.5F, 2.5F, -1.5F, 88.5F, 89.0F, -88.5F, Limits::max()});
  return floats;
}

TEST(NativeFunctions, FollowTheReferenceFromTinyToInfinite) {
  constexpr double kTolerance = 1e-5;
  std::vector<float> inputs = floats_of_every_size();
  const std::int64_t count = std::ssize(inputs);
  inputs.resize(count + cpu::kAlignment);
  std::vector<float> outputs(count);
  for (const cpu::native::InstructionSet& set : cpu::native::available_instruction_sets()) {
    for (int kind = 0; kind <= static_cast<int>(Unary::Kind::Not); ++kind) {
      const Unary function = {static_cast<Unary::Kind>(kind), 0.5F};
      if (!cpu::native::can_map(function.kind)) continue;
      set.routines.map({function, inputs.data(), outputs.data(), count});
      for (std::int64_t i = 0; i < count; ++i) {
        const float expected = arithmetic::apply(function, inputs[i]);
        const double scale = std::max(std::abs(expected), std::min(std::abs(inputs[i]), 1.0F));
        const bool agrees = std::isfinite(expected)
                                ? std::abs(outputs[i] - expected) <= kTolerance * scale
                            : std::isnan(expected) ? std::isnan(outputs[i])
                                                   : outputs[i] == expected;
        ASSERT_TRUE(agrees) << set.name << ": " << function.name() << "(" << inputs[i] << ") is "
                            << outputs[i] << ", not " << expected;
      }
    }
  }
}

}  // namespace
}  // namespace strop::test
