// Paired products add inputs to weights, so they are tested on data whose scales are far apart.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu/plan.h"
#include "cpu/providers/native/native_provider.h"
#include "eager_pairing.h"
#include "ir/ops/matmul.h"
#include "models.h"

namespace strop::test {
namespace {

class PairedProducts : public testing::Test {
 protected:
  static constexpr std::int64_t kRows = 9;
  static constexpr std::int64_t kDepth = 1000;
  static constexpr std::int64_t kColumns = 50;

  void SetUp() override {
    if (!set) GTEST_SKIP() << "needs AVX-512";
  }

  std::vector<float> multiply() {
    Model model(random);
    Value& constant = model.graph().add_constant(Tensor::of({kColumns, kDepth}, weights));
    Value& product = model.add(FullyConnected{}, {&model.input({kRows, kDepth}), &constant});
    cpu::Plan plan(model.finish(product), {.prefer = {"native/gemm_paired"}, .force = true},
                   {cpu::make_native_provider(&*set)});
    return plan.run({Tensor::of({kRows, kDepth}, inputs)}).front().to_floats();
  }

  // As a share of the sum of the products' magnitudes, which also bounds a plain product's error.
  double error_at(const std::vector<float>& results, std::int64_t row, std::int64_t column) const {
    double exact = 0;
    double magnitude = 0;
    for (std::int64_t k = 0; k < kDepth; ++k) {
      const double product = double{inputs[row * kDepth + k]} * weights[column * kDepth + k];
      exact += product;
      magnitude += std::abs(product);
    }
    const double error = std::abs(results[row * kColumns + column] - exact);
    return error == 0 ? 0 : error / magnitude;
  }

  void expect_errors_below(double bound, std::int64_t first_row = 0,
                           std::int64_t first_column = 0) {
    const std::vector<float> results = multiply();
    for (std::int64_t row = first_row; row < kRows; ++row) {
      for (std::int64_t column = first_column; column < kColumns; ++column) {
        ASSERT_LE(error_at(results, row, column), bound)
            << row << "," << column << ", seed " << test_seed();
      }
    }
  }

  void scale_rows(std::vector<float>& matrix, float decades) {
    for (auto row = matrix.begin(); row != matrix.end(); row += kDepth) {
      const float scale = std::pow(10.0F, random.real(-decades, decades));
      std::for_each(row, row + kDepth, [&](float& number) { number *= scale; });
    }
  }

  std::optional<cpu::native::InstructionSet> set = with_eager_pairing();
  Random random;
  std::vector<float> inputs = random.floats({kRows, kDepth}).to_floats();
  std::vector<float> weights = random.floats({kColumns, kDepth}).to_floats();
};

TEST_F(PairedProducts, AreAccurateWhateverTheUnitsOfRowsColumnsAndFeatures) {
  scale_rows(inputs, 8);
  scale_rows(weights, 8);
  for (std::int64_t k = 0; k < kDepth; ++k) {
    const float unit = std::pow(10.0F, random.real(-6, 6));
    for (std::int64_t row = 0; row < kRows; ++row) inputs[row * kDepth + k] *= unit;
    for (std::int64_t column = 0; column < kColumns; ++column) weights[column * kDepth + k] /= unit;
  }
  expect_errors_below(1e-6);
}

TEST_F(PairedProducts, AreAccurateWhereSquaresOverflowOrVanish) {
  scale_rows(inputs, 30);
  expect_errors_below(1e-6);
  inputs = random.floats({kRows, kDepth}).to_floats();
  scale_rows(weights, 30);
  expect_errors_below(1e-6);
}

TEST_F(PairedProducts, AreAccurateOnInputsOfOneSignWithOutliers) {
  for (float& input : inputs) input = random.chance(0.01) ? 100 : 1 + std::abs(input);
  expect_errors_below(3e-6);
}

TEST_F(PairedProducts, GiveZeroForZerosAndIgnoreAFeatureWithoutWeights) {
  std::fill_n(inputs.begin(), kDepth, 0.0F);
  std::fill_n(weights.begin(), kDepth, 0.0F);
  for (std::int64_t column = 0; column < kColumns; ++column) weights[column * kDepth + 3] = 0;
  inputs[kDepth + 3] = 1e12F;
  expect_errors_below(1e-6);
}

// Such as a mel filter bank, whose quiet bands a logarithm magnifies.
TEST_F(PairedProducts, AreNotTakenForColumnsThatPickSomeInputs) {
  for (std::int64_t i = 0; i < kRows * kDepth; ++i) {
    inputs[i] *= std::pow(10.0F, 12 * static_cast<float>(i % kDepth) / kDepth);
  }
  for (const float spread : {0.1F, 10.0F, 100.0F}) {
    for (std::int64_t i = 0; i < kColumns * kDepth; ++i) {
      const std::int64_t centre = i / kDepth * (kDepth / kColumns);
      const float distance = static_cast<float>(i % kDepth - centre) / spread;
      weights[i] = std::abs(distance) < 4 ? std::exp(-distance * distance) : 0;
    }
    expect_errors_below(spread < 1 ? 0 : 1e-6);
  }
}

TEST_F(PairedProducts, KeepWhatIsNotFiniteToItsRowAndColumn) {
  for (const float odd : {INFINITY, NAN}) {
    inputs[5] = weights[70] = odd;
    expect_errors_below(1e-6, 1, 1);
    const std::vector<float> results = multiply();
    EXPECT_FALSE(std::isfinite(results[kColumns - 1]));
    EXPECT_FALSE(std::isfinite(results[(kRows - 1) * kColumns]));
  }
}

}  // namespace
}  // namespace strop::test
