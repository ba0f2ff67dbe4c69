#include "testing/signal_layers.h"

#include "ir/builder.h"
#include "ir/ops/conv.h"
#include "ir/ops/fourier.h"
#include "ir/ops/front_end.h"
#include "ir/ops/matmul.h"
#include "ir/ops/svdf.h"

namespace strop::test {
namespace {

Value& add_transform(Graph& graph, Random& random, Op op, Shape input, std::int64_t length) {
  std::vector<Value*> inputs = {&graph.add_input("x", {DType::Float32, std::move(input)})};
  if (random.chance(0.7)) inputs.push_back(&graph.add_constant(random.floats({length})));
  return Builder(graph).add(std::move(op), inputs);
}

Tensor banded_matrix(Random& random) {
  const std::int64_t inputs = random.integer(80, 130);
  const std::int64_t outputs = random.integer(4, 19);
  std::vector<float> matrix(outputs * inputs);
  for (std::int64_t row = 0; row < outputs; ++row) {
    const std::int64_t length = random.integer(row == 0 ? 1 : 0, 20);
    const std::int64_t start = random.pick({random.integer(0, inputs - length), inputs - length});
    for (std::int64_t i = 0; i < length; ++i) matrix[row * inputs + start + i] = random.real(-1, 1);
  }
  return Tensor::of({outputs, inputs}, matrix);
}

}  // namespace

std::int64_t any_fft_length(Random& random) {
  return kFftLengths[random.integer(0, std::ssize(kFftLengths) - 1)];
}

Value& add_random_fft(Graph& graph, Random& random, std::int64_t length) {
  const auto any_padding = [&] {
    return random.pick<std::int64_t>({0, 0, 0, 1, length / 2, length + 3});
  };
  const WindowAxis framing = {random.integer(1, length + 2), 1, any_padding(), any_padding()};
  const std::int64_t least = std::max<std::int64_t>(length - framing.pad_after, 3);
  const std::int64_t samples =
      least + random.pick({0, 1, 4}) * framing.stride + random.pick({0, 1});
  const Fft op = {length, framing, random.chance(0.5)};
  return add_transform(graph, random, op, {random.pick({1, 1, 1, 3}), samples}, length);
}

Value& add_random_inverse_fft(Graph& graph, Random& random, std::int64_t length) {
  const InverseFft op = {length};
  return add_transform(graph, random, op, {random.pick({1, 2, 19}), op.bins(), 2}, length);
}

Value& add_random_banded_layer(Graph& graph, Random& random, bool has_activation) {
  const Tensor matrix = banded_matrix(random);
  const std::int64_t outputs = matrix.shape()[0];
  const std::int64_t inputs = matrix.shape()[1];
  const bool is_conv = random.chance(0.3);
  const Shape data = {1, random.pick({1, 5}), random.pick({1, 3}), inputs};
  const Shape weights = is_conv ? Shape{outputs, 1, 1, inputs} : Shape{outputs, inputs};
  std::vector<Value*> operands = {&graph.add_input("x", {DType::Float32, data}),
                                  &graph.add_constant(matrix.reshaped(weights))};
  if (random.chance(0.5)) operands.push_back(&graph.add_constant(random.floats({outputs})));
  const Activation activation = has_activation ? Activation{-1, 2} : Activation{};
  return Builder(graph).add(
      is_conv ? Op(Conv{.activation = activation}) : FullyConnected{activation}, operands);
}

Value& add_random_int8_banded_layer(Graph& graph, Random& random) {
  const Tensor reals = banded_matrix(random);
  std::vector<std::int8_t> weights;
  for (const float real : reals.values<float>())
    weights.push_back(static_cast<std::int8_t>(127 * real));
  const std::int64_t outputs = reals.shape()[0];
  Quantization scales = {{}, std::vector<std::int32_t>(random.pick<std::int64_t>({1, outputs}))};
  while (scales.scales.size() < scales.zero_points.size())
    scales.scales.push_back(random.real(0.5, 1));
  const auto any_zero_point = [&] { return static_cast<std::int32_t>(random.integer(-40, 40)); };
  const TensorType data = {DType::Int8,
                           {random.pick({1, 5}), reals.shape()[1]},
                           Quantization::per_tensor(1, any_zero_point())};
  return Builder(graph).add(FullyConnected{},
                            {&graph.add_input("x", data),
                             &graph.add_constant(Tensor::of(reals.shape(), weights, scales))},
                            Quantization::per_tensor(300, any_zero_point()));
}

void add_random_integer_sound_layers(Graph& graph, Random& random) {
  const Builder builder(graph);
  const auto input = [&](TensorType type) { return &graph.add_input("x", std::move(type)); };
  const auto constant = [&](const TensorType& type) {
    return &builder.constant(random.tensor(type));
  };
  const auto length = random.pick<std::int64_t>({16, 24, 40});
  const TensorType frame = {DType::Int16, {length - random.integer(0, 3)}};
  Value& windowed = builder.add(FixedWindow{.shift = 14}, {input(frame), constant(frame)});
  const Node& scaled = builder.add_node(AutoScale{}, {&windowed});
  Value& spectrum = builder.add(FixedFft{.length = length}, {&scaled.output(0)});
  builder.add(FixedFft{.length = length, .is_inverse = true}, {&spectrum});
  Value& power = builder.add(Energy{.start = 1, .end = 7, .bins = 8}, {&spectrum});
  const TensorType weights = {DType::Int16, {9}};
  Value& channels = builder.add(FilterBank{.bands = {{0, 0, 3}, {2, 3, 2}, {4, 5, 4}}},
                                {&power, constant(weights), constant(weights)});
  Value& roots = builder.add(FixedSqrt{}, {&channels, &scaled.output(1)});
  const SpectralSubtraction subtraction = {.smoothing = {{{409, 15975}, {983, 15401}}},
                                           .least_remaining = 819,
                                           .share_bits = 14,
                                           .noise_bits = 10,
                                           .clamps_noise = random.chance(0.5)};
  const Node& denoised = builder.add_node(subtraction, {&roots, input(roots.type())});
  Value& normalized = builder.add(Pcan{.shift = 6}, {&denoised.output(0), &denoised.output(1),
                                                     constant({DType::Int16, {Pcan::kTableSize}})});
  builder.add(FixedLog{.shift = 3, .scale = 64}, {&normalized});
  builder.add(CastUnsigned{}, {&normalized});

  const DType memory = random.pick({DType::Int8, DType::Int16});
  const Quantization fine =
      Quantization::per_tensor(1.0F / static_cast<float>(range_of(memory).max), 0);
  const Quantization coarse = Quantization::per_tensor(0.003F, 0);
  const std::int64_t features = random.integer(1, 40);
  const std::int64_t steps = random.integer(1, 9);
  builder.add_node(
      Svdf{2, Quantization::per_tensor(0.02F, -5)},
      {input({DType::Int8, {2, features}, Quantization::per_tensor(0.005F, 7)}),
       input({memory, {2, 6 * steps}, fine}), constant({DType::Int8, {6, features}, coarse}),
       constant({memory, {6, steps}, fine}), constant({DType::Int32, {3}})});
}

}  // namespace strop::test
