#include "models.h"

#include <cmath>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"

namespace strop::test {

Value& Model::input(TensorType type) {
  return graph_.add_input("input" + std::to_string(graph_.inputs().size()), std::move(type));
}

Value& Model::constant(Shape shape) {
  return graph_.add_constant(random_.floats(std::move(shape)));
}

Value& Model::weights(Shape shape) {
  const auto depth = static_cast<float>(element_count(std::span(shape).subspan(1)));
  Tensor tensor = random_.floats(std::move(shape));
  const float scale = std::sqrt(3 / depth);
  for (float& weight : tensor.mutable_values<float>()) weight *= scale;
  return graph_.add_constant(std::move(tensor));
}

Builder Model::next_builder() {
  const std::string number = std::to_string(graph_.node_count());
  return Builder(graph_, {"node" + number, {"layers." + number}});
}

Value& Model::add(Op op, const std::vector<Value*>& inputs) {
  return next_builder().add(std::move(op), inputs);
}

Value& Model::add(Op op, const std::vector<Value*>& inputs, Quantization quantization) {
  return next_builder().add(std::move(op), inputs, std::move(quantization));
}

Value& Model::conv(Value& input, std::int64_t channels, std::int64_t taps, std::int64_t stride,
                   std::int64_t groups) {
  const WindowAxis axis = {stride, 1, taps / 2, taps / 2};
  Value& filter = weights({channels, taps, taps, input.shape()[3] / groups});
  return add(Conv{{axis, axis}, groups}, {&input, &filter, &constant({channels})});
}

Graph Model::finish(Value& output) {
  graph_.add_output("output", output);
  return std::move(graph_);
}

Graph small_network(Random& random) {
  Model model(random);
  Value& image = model.add(Transpose{{0, 2, 3, 1}}, {&model.input({1, 3, 24, 24})});
  Value& stem = model.conv(image, 16, 3);
  Value& mixed = model.conv(stem, 16, 3, 1, 16);
  Value& normal = model.add(LayerNorm{{3}}, {&mixed, &model.constant({16}), &model.constant({16})});
  Value& wide = model.add(Unary{Unary::Kind::Gelu}, {&model.conv(normal, 40, 1)});
  Value& sum =
      model.add(Binary{Binary::Kind::Add, Activation::relu()}, {&model.conv(wide, 16, 3), &stem});
  Value& planes = model.add(Transpose{{0, 3, 1, 2}}, {&sum});
  Value& rows = model.add(Reshape{{1, 16, 24 * 24}}, {&planes});
  Value& pooled = model.add(Reduce{Reduce::Kind::Mean, {2}}, {&rows});
  Value& logits = model.add(FullyConnected{}, {&pooled, &model.weights({10, 16})});
  return model.finish(model.add(Softmax{1}, {&logits}));
}

Graph small_int8_network(Random& random) {
  constexpr std::int64_t kChannels = 12;
  const Quantization activations = Quantization::per_tensor(0.05F, -7);
  Model model(random);
  const auto conv = [&](Value& input, std::int64_t groups) -> Value& {
    Quantization per_channel = {.zero_points = std::vector<std::int32_t>(kChannels)};
    for (int i = 0; i < kChannels; ++i) per_channel.scales.push_back(random.real(5e-4F, 2e-3F));
    Value& filter = model.graph().add_constant(
        random.tensor({DType::Int8, {kChannels, 3, 3, kChannels / groups}, per_channel}));
    const WindowAxis axis = {1, 1, 1, 1};
    return model.add(Conv{{axis, axis}, groups}, {&input, &filter}, activations);
  };
  Value& first = conv(model.input({DType::Int8, {1, 20, 20, kChannels}, activations}), 1);
  Value& third = conv(conv(first, kChannels), 1);
  return model.finish(model.add(Binary{}, {&first, &third}, Quantization::per_tensor(0.07F, 3)));
}

}  // namespace strop::test
