// The error of a default plan's float product is in proportion to the products that it sums, as
// PyTorch's is. A comparison with the largest output would miss a kernel that breaks this.

#include <gtest/gtest.h>

#include <cmath>

#include "cpu/plan.h"
#include "cpu/providers/native/instruction_set.h"
#include "cpu/providers/native/native_provider.h"
#include "ir/ops/matmul.h"
#include "models.h"

namespace strop::test {
namespace {

class FloatProducts : public testing::Test {
 protected:
  static constexpr std::int64_t kRows = 48;
  static constexpr std::int64_t kDepth = 384;
  static constexpr std::int64_t kColumns = 384;

  void SetUp() override {
    if (cpu::native::best_instruction_set() == nullptr) GTEST_SKIP() << "needs native kernels";
  }

  // `share` is of the sum of the products' magnitudes.
  void expect_errors_within(double share) {
    Model model(random);
    Value& constant = model.graph().add_constant(Tensor::of({kColumns, kDepth}, weights));
    Value& layer = model.add(FullyConnected{}, {&model.input({kRows, kDepth}), &constant});
    cpu::Plan plan(model.finish(layer), {},
                   {cpu::make_native_provider(cpu::native::best_instruction_set())});
    const std::vector<float> results =
        plan.run({Tensor::of({kRows, kDepth}, inputs)}).front().to_floats();
    for (std::int64_t i = 0; i < kRows * kColumns; i += 7) {
      double exact = 0;
      double magnitude = 0;
      for (std::int64_t k = 0; k < kDepth; ++k) {
        const double product =
            double{inputs[i / kColumns * kDepth + k]} * weights[i % kColumns * kDepth + k];
        exact += product;
        magnitude += std::abs(product);
      }
      if (results[i] == exact) continue;
      ASSERT_LE(std::abs(results[i] - exact), share * magnitude) << i << ", seed " << test_seed();
    }
  }

  Random random;
  std::vector<float> inputs = random.floats({kRows, kDepth}).to_floats();
  std::vector<float> weights = random.floats({kColumns, kDepth}).to_floats();
};

TEST_F(FloatProducts, AreNotDisturbedByAHugeFeatureThatAColumnIgnores) {
  for (std::int64_t row = 0; row < kRows; ++row) inputs[row * kDepth + 5] = 1.7e9F;
  for (std::int64_t column = 0; column < kColumns; column += 2) weights[column * kDepth + 5] = 0;
  expect_errors_within(1e-4);
}

TEST_F(FloatProducts, OfWholeNumbersAreExact) {
  for (float& input : inputs) input = static_cast<float>(random.integer(0, 4095));
  for (float& weight : weights) weight = random.chance(0.5) ? 1 : -1;
  expect_errors_within(0);
}

TEST_F(FloatProducts, OfOneHotRowsAreTheWeights) {
  for (std::int64_t i = 0; i < kRows * kDepth; ++i) inputs[i] = i % kDepth == i / kDepth ? 1 : 0;
  expect_errors_within(0);
}

TEST_F(FloatProducts, KeepAnInfinity) {
  inputs[5] = -INFINITY;
  expect_errors_within(1e-4);
}

}  // namespace
}  // namespace strop::test
