#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "testing/checks.h"
#include "testing/random.h"

namespace strop::passes {

/// The graph's operators in order: "Transpose Conv Transpose".
std::string operators_of(const Graph& graph);

/// Builds graphs the way the PyTorch reader does, with channels first and random weights.
class Model {
 public:
  explicit Model(std::uint64_t seed = test::test_seed()) : random(seed) {}

  Value& input(Shape shape) { return input({DType::Float32, std::move(shape)}); }
  Value& input(TensorType type) { return graph.add_input("x", std::move(type)); }
  void output(Value& value) { graph.add_output("y", value); }

  Value& weights(Shape shape) { return builder.constant(random.floats(std::move(shape))); }
  Value& apply(Op op, Value& x) { return builder.add(std::move(op), {&x}); }
  Value& apply(Unary::Kind kind, Value& x) { return apply(Unary{kind}, x); }
  Value& apply(Binary::Kind kind, Value& a, Value& b) {
    return builder.add(Binary{kind}, {&a, &b});
  }
  Value& apply(Binary::Kind kind, Value& a, float b) { return apply(kind, a, builder.scalar(b)); }
  Value& relu(Value& x) { return apply(Clamp{Activation::relu()}, x); }

  /// Runs `op` on [N,C,L] or [N,C,H,W], between transposes. Weights come channels first too.
  Value& channels_last(Op op, Value& x, Value* filters = nullptr, Value* bias = nullptr);

  /// Keeps the spatial size, if `kernel` is odd.
  Value& conv(Value& x, std::int64_t channels, std::int64_t kernel = 3);
  Value& linear(Value& x, std::int64_t outputs);
  Value& batch_norm(Value& x);

  /// Applies `rewrite`, and expects the same results as before on random inputs. Returns the
  /// operators afterwards.
  std::string after(const std::function<void(Graph&)>& rewrite, double tolerance = 1e-5);

  test::Random random;
  Graph graph;
  Builder builder{graph};
};

/// A fixture that is a model.
class PassTest : public testing::Test, public Model {};

}  // namespace strop::passes
