#include "driver/verification.h"

#include <algorithm>

#include "driver/arrays.h"
#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/normalization.h"
#include "ir/ops/unary.h"
#include "testing/checks.h"

namespace strop::driver {
namespace {

// softmax(x + offsets). The first offset is so large that the softmax hides the others.
Graph saturated_classifier(float last_offset) {
  Graph graph;
  Value& x = graph.add_input("x", {DType::Float32, {1, 3}});
  const Builder builder(graph);
  Value& offsets = builder.constant(Tensor::of<float>({3}, {100, 0, last_offset}));
  graph.add_output("y", builder.add(Softmax{.axis = 1}, {&builder.add(Binary{}, {&x, &offsets})}));
  return graph;
}

Model model_of(float as_read, float optimized) {
  return {.name = "m",
          .as_read = saturated_classifier(as_read),
          .optimized = saturated_classifier(optimized)};
}

// Verifies `model`, while the target really runs `running`.
Verification verdict_on(const Model& model, const Model& running) {
  const auto executable = Build(running, "host", {}).executable();
  return verify_build(Build(model, "host", {}), *executable, usual_calls(model));
}

TEST(VerificationTest, PassesARightTarget) {
  const Verification verdict = verdict_on(model_of(0, 0), model_of(0, 0));
  EXPECT_TRUE(verdict.passed);
  EXPECT_TRUE(verdict.summary.ends_with("on 2 inputs, checked before the softmax too"))
      << verdict.summary;
}

TEST(VerificationTest, FailsAWrongOutput) {
  const Verification verdict = verdict_on(model_of(0, 0), model_of(0, 200));
  EXPECT_FALSE(verdict.passed);
  EXPECT_TRUE(verdict.summary.starts_with("in output 'y', 2 of 3 elements")) << verdict.summary;
}

TEST(VerificationTest, SeesAnErrorThatTheSoftmaxHides) {
  const Verification verdict = verdict_on(model_of(0, 0), model_of(0, 5));
  EXPECT_FALSE(verdict.passed);
  EXPECT_TRUE(verdict.summary.starts_with("in the softmax's input")) << verdict.summary;
}

TEST(VerificationTest, BlamesThePassesForTheirError) {
  const Verification verdict = verdict_on(model_of(0, 5), model_of(0, 5));
  EXPECT_FALSE(verdict.passed);
  EXPECT_TRUE(verdict.summary.starts_with("the passes changed the result")) << verdict.summary;
}

TEST(VerificationTest, NanProvesNothing) {
  Graph graph;
  Value& x = graph.add_input("x", {DType::Float32, {8}});
  graph.add_output("y", Builder(graph).add(Unary{Unary::Kind::Log}, {&x}));
  const Model model = {.name = "m", .as_read = graph.clone(), .optimized = graph.clone()};
  EXPECT_GT(std::ranges::min(usual_calls(model)[0][0].to_floats()), 0);

  const Build build(model, "host", {});
  const Tensors negative = {Tensor::of({8}, std::vector(8, -1.0F))};
  EXPECT_FALSE(verify_build(build, *build.executable(), {&negative, 1}).passed);
}

}  // namespace
}  // namespace strop::driver
