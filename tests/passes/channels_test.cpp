#include <algorithm>

#include "model.h"

namespace strop::passes {
namespace {

// Builds int8 layers, channels last, in which some filters and some inputs have only zero weights.
class SparseModel : public Model {
 public:
  using Model::Model;

  struct Zeros {
    std::vector<int> filters;
    std::vector<int> inputs;
  };

  Value& image(std::int64_t channels) {
    return input({DType::Int8, {1, 5, 4, channels}, Quantization::per_tensor(0.05F, 7)});
  }

  Value& layer(Op op, Value& x, const Shape& shape, const Zeros& zeros) {
    Quantization scales = {{}, std::vector<std::int32_t>(shape[0])};
    while (std::ssize(scales.scales) < shape[0])
      scales.scales.push_back(random.real(0.001F, 0.003F));
    Tensor filters = random.tensor({DType::Int8, shape, scales});
    const std::span<std::int8_t> elements = filters.mutable_values<std::int8_t>();
    for (std::int64_t i = 0; i < std::ssize(elements); ++i) {
      if (std::ranges::count(zeros.filters, i * shape[0] / std::ssize(elements)) > 0 ||
          std::ranges::count(zeros.inputs, i % shape.back()) > 0) {
        elements[i] = 0;
      }
    }
    std::vector<Value*> inputs = {&x, &builder.constant(filters)};
    if (has_biases) inputs.push_back(&builder.constant(random.tensor({DType::Int32, {shape[0]}})));
    return builder.add(std::move(op), inputs,
                       Quantization::per_tensor(0.05F, random.integer(-9, 9)));
  }

  Value& pointwise(Value& x, std::int64_t channels, const Zeros& zeros = {}) {
    return layer(Conv{}, x, {channels, 1, 1, x.shape().back()}, zeros);
  }

  Value& depthwise(Value& x, const Zeros& zeros = {}) {
    return layer(Conv{padded, x.shape().back()}, x, {x.shape().back(), 3, 3, 1}, zeros);
  }

  // The channels of each node's result, after both passes.
  Shape channels_left(std::int64_t multiple) {
    after(fold_constant_channels);
    after([&](Graph& target) { remove_dead_channels(target, multiple); });
    Shape channels;
    for (const Node* node : graph.nodes()) channels.push_back(node->output().shape().back());
    return channels;
  }

  const Window padded = Window(2, {.pad_before = 1, .pad_after = 1});
  bool has_biases = true;
};

TEST(ChannelsTest, DropsUnweightedChannelsThroughDepthwiseLayersAndPools) {
  SparseModel model;
  Value& x = model.depthwise(model.pointwise(model.image(3), 8));
  Value& pooled = model.builder.reshape(model.apply(Pool{Pool::Kind::Average, {5, 4}}, x), {1, 8});
  model.output(model.layer(FullyConnected{}, pooled, {5, 8}, {.inputs = {0, 3, 7}}));
  EXPECT_EQ(model.channels_left(1), (Shape{5, 5, 5, 5, 5}));
}

TEST(ChannelsTest, RoundsUpToAMultiple) {
  SparseModel model;
  Value& x = model.pointwise(model.image(3), 10);
  model.output(model.pointwise(x, 3, {.inputs = {0, 1, 2, 3, 4}}));
  EXPECT_EQ(model.channels_left(4), (Shape{8, 3}));
}

TEST(ChannelsTest, FoldsConstantChannelsIntoTheBiasUnlessPaddingShows) {
  SparseModel model;
  Value& x = model.image(3);
  model.output(model.pointwise(model.pointwise(x, 6, {.filters = {1, 4}}), 3));
  model.output(model.pointwise(model.depthwise(model.pointwise(x, 6), {.filters = {2}}), 3));
  model.output(model.layer(Conv{model.padded}, model.pointwise(x, 6, {{1, 4}}), {3, 3, 3, 6}, {}));
  EXPECT_EQ(model.channels_left(1), (Shape{4, 3, 5, 5, 3, 6, 3}));
}

TEST(ChannelsTest, BothSidesOfAResidualKeepWhatEitherNeeds) {
  SparseModel model;
  Value& x = model.pointwise(model.image(3), 6);
  Value& sum = model.apply(Binary::Kind::Add, x, model.pointwise(x, 6, {.inputs = {0, 1}}));
  model.output(model.pointwise(sum, 3, {.inputs = {1, 2}}));
  EXPECT_EQ(model.channels_left(1), (Shape{5, 5, 5, 3}));
}

Value& add_random_sparse_layer(SparseModel& model, Value& x) {
  SparseModel::Zeros zeros;
  for (int channel = 0; channel < 8; ++channel) {
    if (model.random.chance(0.3)) zeros.filters.push_back(channel);
    if (model.random.chance(0.3)) zeros.inputs.push_back(channel);
  }
  model.has_biases = model.random.chance(0.8);
  const std::int64_t channels = x.shape().back();
  switch (model.random.integer(0, 7)) {
    case 0: return model.depthwise(x, {zeros.filters});
    case 1: return model.relu(x);
    case 2: return model.apply(Binary::Kind::Add, x, model.pointwise(x, channels, zeros));
    case 3: return model.apply(Pad{{0, 1, 0, 0}, Shape(4), Pad::Mode::Constant, 1}, x);
    case 4: return model.layer(Conv{model.padded}, x, {7, 3, 3, channels}, zeros);
    case 5: return model.layer(ConvTranspose{}, x, {6, 1, 2, channels}, zeros);
    default: return model.pointwise(x, model.random.integer(1, 8), zeros);
  }
}

TEST(ChannelsTest, RandomSparseNetworksKeepTheirBytes) {
  int shrunk = 0;
  const int cases = test::case_count(300);
  for (int i = 0; i < cases && !HasFailure(); ++i) {
    const std::uint64_t seed = test::test_seed() * 1'000'000 + i;
    SCOPED_TRACE("seed " + std::to_string(seed));
    SparseModel model(seed);
    Value* x = &model.image(3);
    for (int depth = 0; depth < 6; ++depth) {
      x = &add_random_sparse_layer(model, *x);
      if (depth == 5 || model.random.chance(0.1)) model.output(*x);
    }
    const std::int64_t macs = model.graph.macs();
    model.channels_left(model.random.pick({1, 4}));
    shrunk += model.graph.macs() < macs ? 1 : 0;
  }
  EXPECT_GT(shrunk, cases / 2);
}

}  // namespace
}  // namespace strop::passes
