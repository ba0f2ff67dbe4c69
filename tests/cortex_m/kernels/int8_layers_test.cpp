// Every variant of every tuned kernel, on random int8 layers.

#include <gtest/gtest.h>

#include "../bench/scoped_environment.h"
#include "cortex_m/kernels/kernel.h"
#include "ir/ops/binary.h"
#include "kernel_check.h"
#include "random_nodes.h"

namespace strop::cortex_m {
namespace {

Graph random_int8_layers(test::Random& random) {
  using enum RandomNodes::Grouping;
  Graph graph;
  RandomNodes nodes(graph, random);
  for (const auto grouping : {None, None, Depthwise, Depthwise, Groups})
    nodes.add_conv(DType::Int8, grouping);
  nodes.add_conv(DType::Int8, random.pick({None, Depthwise}), true);
  nodes.add_pointwise_conv(DType::Int8);
  nodes.add_fully_connected(DType::Int8);
  for (const bool is_global : {false, false, true}) nodes.add_pool(DType::Int8, is_global);
  for (const auto kind : {Binary::Kind::Add, Binary::Kind::Sub, Binary::Kind::Mul}) {
    const DType dtype = random.pick({DType::Int8, DType::Int8, DType::Int16});
    const Shape shape = {1, random.integer(1, 4), 7, random.integer(1, 33)};
    nodes.add_rescaling(Binary{kind, nodes.activation()},
                        {&nodes.input(dtype, shape), &nodes.input(dtype, shape)});
  }
  return graph;
}

struct KernelFamily {
  const char* prefix;
  const char* core;
};

class Int8LayersTest : public testing::TestWithParam<KernelFamily> {};

TEST_P(Int8LayersTest, EveryVariantGivesTheReferenceBytes) {
  const auto [prefix, core] = GetParam();
  for (int round = 0; round < test::case_count(1); ++round) {
    const std::uint64_t seed = test::test_seed() + round;
    SCOPED_TRACE("seed " + std::to_string(seed));
    // Odd rounds use gcc also where clang would be chosen.
    const test::ScopedEnvironment compiler("STROP_ARM_CC",
                                           round % 2 == 0 ? "" : "arm-none-eabi-gcc");
    test::Random random(seed);
    EXPECT_FALSE(
        check_kernels(random_int8_layers(random), find_core(core), prefix, random).empty());
  }
}

INSTANTIATE_TEST_SUITE_P(Families, Int8LayersTest,
                         testing::Values(KernelFamily{"plain", "cortex-m0plus"},
                                         KernelFamily{"smlad", "cortex-m4"},
                                         KernelFamily{"helium", "cortex-m55"}),
                         [](const auto& family) { return family.param.prefix; });

}  // namespace
}  // namespace strop::cortex_m
