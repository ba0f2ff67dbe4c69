#include "driver/jobs/operator_samples.h"

#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/coupling.h"
#include "ir/ops/fourier.h"
#include "ir/ops/front_end.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/selection.h"
#include "ir/ops/svdf.h"
#include "ir/ops/trees.h"
#include "ir/ops/unary.h"

namespace strop::driver {
namespace {

std::vector<Value*> inputs_of_types(Graph& graph, const std::vector<TensorType>& types) {
  std::vector<Value*> inputs;
  inputs.reserve(types.size());
  for (const TensorType& type : types)
    inputs.push_back(&graph.add_input("x" + std::to_string(inputs.size()), type));
  return inputs;
}

// `op` on graph inputs of the given types, followed by float constants of the given shapes.
Graph sample_of(Op op, const std::vector<TensorType>& inputs,
                const std::vector<Shape>& weights = {}) {
  Graph graph;
  std::vector<Value*> operands = inputs_of_types(graph, inputs);
  for (const Shape& shape : weights) {
    operands.push_back(
        &graph.add_constant(Tensor::of(shape, std::vector(element_count(shape), 0.5F))));
  }
  graph.add_output("y", Builder(graph).add(std::move(op), operands));
  return graph;
}

TreeEnsemble sample_stump() {
  ForestBuilder builder(2);
  const Forest::Link low = builder.leaf({{0, 1}});
  builder.add_tree(builder.branch({.feature = 1, .low = low, .high = builder.leaf({{1, 1}})}));
  return {std::move(builder).finish()};
}

// `op` on graph inputs of the given types, followed by constants of the given types, all zero.
Graph integer_sample_of(Op op, const std::vector<TensorType>& inputs,
                        const std::vector<TensorType>& constants = {}) {
  Graph graph;
  std::vector<Value*> operands = inputs_of_types(graph, inputs);
  for (const TensorType& type : constants) operands.push_back(&graph.add_constant(Tensor(type)));
  for (Value* result : Builder(graph).add_node(std::move(op), operands).outputs())
    graph.add_output("y" + std::to_string(graph.outputs().size()), *result);
  return graph;
}

// The second result becomes the next call's second input.
Graph with_state(Graph sample) {
  sample.feed_back(1, 1, Tensor(sample.inputs()[1]->type()));
  return sample;
}

void add_integer_sound_samples(std::vector<Graph>& samples) {
  const TensorType frame = {DType::Int16, {16}};
  const TensorType spectrum = {DType::Int16, {18}};
  const TensorType channels = {DType::Int32, {8}};
  const TensorType wide_channels = {DType::Int64, {8}};
  samples.push_back(integer_sample_of(FixedWindow{}, {frame}, {frame}));
  samples.push_back(integer_sample_of(AutoScale{}, {frame}));
  for (const DType dtype : {DType::Int16, DType::Int32}) {
    samples.push_back(integer_sample_of(FixedFft{.length = 16}, {{dtype, frame.shape}}));
    samples.push_back(
        integer_sample_of(FixedFft{.length = 16, .is_inverse = true}, {{dtype, spectrum.shape}}));
  }
  samples.push_back(integer_sample_of(Energy{.end = 8, .bins = 8}, {spectrum}));
  samples.push_back(
      integer_sample_of(FilterBank{.bands = {{0, 0, 4}, {4, 4, 4}}}, {channels}, {frame, frame}));
  samples.push_back(integer_sample_of(FixedSqrt{}, {wide_channels, {DType::Int32, {}}}));
  samples.push_back(with_state(integer_sample_of(SpectralSubtraction{}, {channels, channels})));
  samples.push_back(
      integer_sample_of(Pcan{}, {channels, channels}, {{DType::Int16, {Pcan::kTableSize}}}));
  samples.push_back(integer_sample_of(FixedLog{}, {channels}));
  samples.push_back(integer_sample_of(CastUnsigned{}, {channels}));

  const Quantization scale = Quantization::per_tensor(0.5F, 0);
  const TensorType matrix = {DType::Int8, {4, 4}, scale};
  samples.push_back(with_state(
      integer_sample_of(Svdf{1, scale}, {matrix.with_shape({1, 4}), matrix.with_shape({1, 16})},
                        {matrix, matrix, {DType::Int32, {4}}})));
}

template <typename Kind>
std::vector<Kind> kinds_up_to(Kind last) {
  std::vector<Kind> kinds;
  for (int kind = 0; kind <= static_cast<int>(last); ++kind)
    kinds.push_back(static_cast<Kind>(kind));
  return kinds;
}

}  // namespace

std::vector<Graph> operator_samples() {
  const TensorType image = {DType::Float32, {1, 4, 4, 4}};
  const TensorType mask = {DType::Bool, image.shape};
  const TensorType sequence = {DType::Float32, {2, 1, 4}};
  const TensorType state = {DType::Float32, {1, 4}};
  const Resize::Axis doubled = Resize::Axis::half_pixel(4, 8);

  std::vector<Graph> samples;
  samples.push_back(sample_of(Conv{}, {image}, {{4, 3, 3, 4}, {4}}));
  samples.push_back(sample_of(ConvTranspose{.window = {{2}, {2}}}, {image}, {{4, 2, 2, 4}, {4}}));
  samples.push_back(sample_of(FullyConnected{}, {state}, {{4, 4}, {4}}));
  samples.push_back(sample_of(MatMul{}, {image, image}));
  samples.push_back(sample_of(Lstm{}, {sequence, state, state}, {{16, 4}, {16, 4}, {16}}));
  samples.push_back(sample_of(Gru{}, {sequence, state}, {{12, 4}, {12, 4}, {12}, {12}}));
  samples.push_back(sample_of(Softmax{.axis = 1}, {state}));
  samples.push_back(sample_of(Softmax{.axis = 1, .log = true}, {state}));
  samples.push_back(sample_of(LayerNorm{{3}}, {image}, {{4}, {4}}));
  samples.push_back(sample_of(Fft{16, {.stride = 8}}, {{DType::Float32, {1, 32}}}, {{16}}));
  samples.push_back(sample_of(InverseFft{16}, {{DType::Float32, {2, 9, 2}}}, {{16}}));
  samples.push_back(sample_of(Resize{{doubled, doubled}}, {image}));
  samples.push_back(sample_of(sample_stump(), {state}));
  samples.push_back(sample_of(PairwiseCoupling{3}, {{DType::Float32, {1, 3}}}));
  samples.push_back(sample_of(Clamp{Activation::relu()}, {image}));
  samples.push_back(sample_of(Select{}, {mask, image, image}));
  samples.push_back(sample_of(Cast{DType::Int32}, {image}));
  samples.push_back(sample_of(Reshape{{1, 64}}, {image}));
  samples.push_back(sample_of(Transpose{{0, 3, 1, 2}}, {image}));
  samples.push_back(sample_of(Slice{{{0, 1}, {1, 2}}}, {state}));
  samples.push_back(sample_of(Concat{3}, {image, image}));
  samples.push_back(sample_of(Pad{{0, 1, 1, 0}, {0, 1, 1, 0}}, {image}));
  samples.push_back(sample_of(Broadcast{{3, 4}}, {state}));
  samples.push_back(sample_of(Gather{1}, {image, {DType::Int32, {2}}}));
  samples.push_back(sample_of(TopK{2, 2}, {image}));
  const TensorType boxes = {DType::Float32, {1, 16, 4}};
  const Suppression suppression = {.overlap = {0.1F}, .most_kept = 8};
  samples.push_back(
      sample_of(NonMaxSuppression{suppression}, {boxes, boxes.with_shape({1, 1, 16})}));
  samples.push_back(sample_of(Detect{suppression, 8}, {boxes, boxes}, {{16, 4}}));
  for (const auto kind : kinds_up_to(Pool::Kind::Average)) {
    samples.push_back(sample_of(Pool{kind, {2, 2}}, {image}));
  }
  for (const auto kind : kinds_up_to(Reduce::Kind::Product)) {
    samples.push_back(sample_of(Reduce{kind, {1, 2}}, {image}));
  }
  for (const auto kind : kinds_up_to(ArgReduce::Kind::Min)) {
    samples.push_back(sample_of(ArgReduce{kind, 3}, {image}));
  }
  for (const auto kind : kinds_up_to(Unary::Kind::Not)) {
    const float alpha = kind == Unary::Kind::LeakyRelu || kind == Unary::Kind::Elu ? 0.5F : 0;
    samples.push_back(sample_of(Unary{kind, alpha}, {kind == Unary::Kind::Not ? mask : image}));
  }
  for (const auto kind : kinds_up_to(Binary::Kind::Xor)) {
    const TensorType& operand = kind >= Binary::Kind::And ? mask : image;
    samples.push_back(sample_of(Binary{kind}, {operand, operand}));
  }
  add_integer_sound_samples(samples);
  return samples;
}

}  // namespace strop::driver
