#pragma once

#include "ir/builder.h"
#include "testing/random.h"

namespace strop::test {

/// A graph under construction, with random weights.
class Model {
 public:
  explicit Model(Random& random) : random_(random) {}

  Value& input(Shape shape) { return input({DType::Float32, std::move(shape)}); }
  Value& input(TensorType type);
  Value& constant(Shape shape);

  /// Scaled so that a layer's results are about as large as its inputs.
  Value& weights(Shape shape);

  /// Each node gets a name and a source of its own: "node3", "layers.3".
  Value& add(Op op, const std::vector<Value*>& inputs);
  Value& add(Op op, const std::vector<Value*>& inputs, Quantization quantization);

  /// A square convolution with a bias, padded to keep the size at stride 1.
  Value& conv(Value& input, std::int64_t channels, std::int64_t taps, std::int64_t stride = 1,
              std::int64_t groups = 1);

  Graph& graph() { return graph_; }
  Graph finish(Value& output);

 private:
  Builder next_builder();

  Random& random_;
  Graph graph_;
};

/// Convolutions, a residual, a layer norm, transposes and a softmax, in float.
Graph small_network(Random& random);

/// Three int8 convolutions and an addition.
Graph small_int8_network(Random& random);

}  // namespace strop::test
