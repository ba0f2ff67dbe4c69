#include "driver/jobs/operator_samples.h"

#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/coupling.h"
#include "ir/ops/fourier.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/selection.h"
#include "ir/ops/trees.h"
#include "ir/ops/unary.h"

namespace strop::driver {
namespace {

// `op` on graph inputs of the given types, followed by float constants of the given shapes.
Graph sample_of(Op op, const std::vector<TensorType>& inputs,
                const std::vector<Shape>& weights = {}) {
  Graph graph;
  std::vector<Value*> operands;
  operands.reserve(inputs.size() + weights.size());
  for (const TensorType& type : inputs) {
    operands.push_back(&graph.add_input("x" + std::to_string(operands.size()), type));
  }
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
  return samples;
}

}  // namespace strop::driver
