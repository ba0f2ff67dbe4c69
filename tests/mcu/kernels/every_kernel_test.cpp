// Each kernel of the list, on each core that can run it, against the reference.

#include <gtest/gtest.h>

#include "../measure/scoped_environment.h"
#include "../plan/layers.h"
#include "float_rows.h"
#include "general_nodes.h"
#include "ir/ops/binary.h"
#include "ir/ops/coupling.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "kernel_check.h"
#include "mcu/isa/cores.h"
#include "mcu/kernels/copy.h"
#include "mcu/mcu.h"
#include "random_nodes.h"
#include "random_runs.h"
#include "testing/random_forest.h"
#include "testing/signal_layers.h"

namespace strop::mcu {
namespace {

void add_random_int8_layers(Graph& graph, test::Random& random) {
  using enum RandomNodes::Grouping;
  RandomNodes nodes(graph, random);
  for (const auto grouping : {None, None, Depthwise, Depthwise, Groups})
    nodes.add_conv(DType::Int8, grouping);
  nodes.add_conv(DType::Int8, random.pick({None, Depthwise}), true);
  nodes.add_pointwise_conv(DType::Int8);
  nodes.add_fully_connected(DType::Int8);
  nodes.has_int4_weights = true;
  nodes.add_conv(DType::Int8, None);
  nodes.add_conv(random.pick({DType::Int8, DType::Int16}), Groups, random.chance(0.5));
  nodes.add_fully_connected(random.pick({DType::Int8, DType::Int16}));
  for (const bool is_global : {false, false, true}) nodes.add_pool(DType::Int8, is_global);
  for (const auto kind : {Binary::Kind::Add, Binary::Kind::Sub, Binary::Kind::Mul}) {
    const DType dtype = random.pick({DType::Int8, DType::Int8, DType::Int16});
    const Shape shape = {1, random.integer(1, 4), 7, random.integer(1, 33)};
    nodes.add_rescaling(Binary{kind, nodes.activation()},
                        {&nodes.input(dtype, shape), &nodes.input(dtype, shape)});
  }
}

// Layers that the choosier kernels take whatever the seed, and shapes that chance seldom gives.
void add_usual_int8_layers(Graph& graph, test::Random& random) {
  Layers layers(graph, random);
  Value& image = layers.input({1, 4, 6, 16});
  layers.conv(image, {.channels = 4});
  layers.add(layers.depthwise(image), image);
  layers.max_pool(image);
  layers.global_average(image);
  Builder(graph).add(Softmax{3}, {&image}, Quantization::per_tensor(0x1p-8F, INT8_MIN));
  Builder(graph).add(Copy{}, {&image});

  const WindowAxis skips_a_row = {.stride = 2, .pad_before = 3};
  layers.conv(layers.input({2, 5, 3, 4}), {4, 2, 1, skips_a_row, {}, 1, true});
  layers.conv(layers.input({1, 9, 1, 4}), {4, 3, 1, {}, {}, 4});
  const std::int64_t many_taps = 31;
  layers.conv(layers.input({1, 1, 34, 4}), {4, 1, many_taps, {}, {.pad_before = 2}, 4});
}

// The largest products that there are, so that a half of a word would overflow if any could.
void add_extreme_int4_layer(Graph& graph) {
  const Builder builder(graph);
  const Quantization unit = Quantization::per_tensor(1, 0);
  Quantization int4 = unit;
  int4.is_int4 = true;
  Value& x = builder.constant(Tensor::of({1, 50}, std::vector<std::int8_t>(50, INT8_MIN), unit));
  Value& weights = builder.constant(Tensor::of({9, 50}, std::vector<std::int8_t>(450, 7), int4));
  builder.add(FullyConnected{}, {&x, &weights}, Quantization::per_tensor(512, 0));
}

void add_classical_layers(Graph& graph, test::Random& random) {
  test::add_random_forest(graph, random);
  const PairwiseCoupling coupling = {random.integer(2, 5)};
  Tensor wins({DType::Float32, {2, coupling.pairs()}});
  for (float& win : wins.mutable_values<float>()) win = random.real(0.01F, 0.99F);
  Builder(graph).add(coupling, {&graph.add_constant(wins)});
}

// The prefix, such as "smlad/", of the last of its makers that need a feature, or else of its
// first.
std::string_view newest_family_of(const Core& core) {
  std::string_view name = core.kernel_makers().front()->name;
  for (const KernelMaker* maker : core.kernel_makers()) {
    if (!maker->needs.empty()) name = maker->name;
  }
  return name.substr(0, name.find('/') + 1);
}

class EveryKernelTest : public testing::TestWithParam<std::string> {};

TEST_P(EveryKernelTest, RunsAndMatchesTheReference) {
  const Core& core = find_core(GetParam());
  const auto cores = static_cast<int>(all_cores().size());
  const auto place = static_cast<int>(&core - all_cores().data());
  const std::string_view own_family = newest_family_of(core);
  for (int round = 0; round <= test::case_count(1) / 4; ++round) {
    const std::uint64_t seed = test::test_seed() + round;
    SCOPED_TRACE("seed " + std::to_string(seed));
    // Odd rounds use gcc also where clang would be chosen.
    const test::ScopedEnvironment compiler("STROP_ARM_CC",
                                           round % 2 == 0 ? "" : "arm-none-eabi-gcc");
    test::Random random(seed);
    Graph graph;
    add_usual_int8_layers(graph, random);
    add_extreme_int4_layer(graph);
    for (const DType dtype : {DType::Int8, DType::Int16, DType::Int32, DType::Float32}) {
      add_general_nodes(graph, random, dtype);
    }
    add_float_rows(graph, random);
    add_channel_layers(graph, random, DType::Int8);
    add_layers_in_place(graph, random, DType::Int8);
    test::Random own_random(seed * cores + place);
    add_random_int8_layers(graph, own_random);
    test::add_random_fft(graph, own_random, test::any_fft_length(own_random));
    test::add_random_inverse_fft(graph, own_random, own_random.pick({16, 40, 48}));
    test::add_random_banded_layer(graph, own_random, false);
    test::add_random_int8_banded_layer(graph, own_random);
    test::add_random_integer_sound_layers(graph, own_random);
    add_classical_layers(graph, own_random);

    // A core runs all that is tuned for it. Of the rest it takes its share, and each maker's first.
    // The host is quick enough to run them all.
    std::set<std::string_view> tried;
    int offers = 0;
    const auto is_wanted = [&](const KernelMaker& maker) {
      const bool is_its_share = (++offers + round) % cores == place;
      const bool is_tuned = maker.name.starts_with(own_family);
      return tried.insert(maker.name).second || is_tuned || is_its_share || core.rig.runs_on_host();
    };
    const std::set<std::string> run = check_kernels(graph, core, is_wanted, random);
    for (const KernelMaker* maker : core.kernel_makers()) {
      if (maker->name == "portable/ring")
        continue;  // It needs many calls, as states_test.cpp makes.
      EXPECT_TRUE(run.contains(std::string(maker->name))) << maker->name << " was never run";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cores, EveryKernelTest, testing::ValuesIn(core_names()));

}  // namespace
}  // namespace strop::mcu
