#include "model.h"

#include "ir/print.h"
#include "ir/verify.h"
#include "reference/reference.h"
#include "support/text.h"

namespace strop::passes {

std::string operators_of(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node* node : graph.nodes()) names.emplace_back(node->op().name());
  return join(names, " ");
}

Value& Model::channels_last(Op op, Value& x, Value* filters, Value* bias) {
  const Axes order = x.rank() == 3 ? Axes{0, 2, 1} : Axes{0, 2, 3, 1};
  std::vector<Value*> inputs = {&builder.transpose(x, order)};
  if (filters != nullptr) inputs.push_back(&builder.transpose(*filters, order));
  if (bias != nullptr) inputs.push_back(bias);
  return builder.transpose(builder.add(std::move(op), inputs), inverse_permutation(order));
}

Value& Model::conv(Value& x, std::int64_t channels, std::int64_t kernel) {
  Shape shape(x.rank(), kernel);
  shape[0] = channels;
  shape[1] = x.shape()[1];
  const Window window(x.rank() - 2, {.pad_before = kernel / 2, .pad_after = kernel / 2});
  Value& filters = weights(shape);
  return channels_last(Conv{window}, x, &filters, &weights({channels}));
}

Value& Model::linear(Value& x, std::int64_t outputs) {
  return builder.add(FullyConnected{},
                     {&x, &weights({outputs, x.shape().back()}), &weights({outputs})});
}

Value& Model::batch_norm(Value& x) {
  Shape shape(x.rank() - 1, 1);
  shape.front() = x.shape()[1];
  Value& scaled = apply(Binary::Kind::Mul, x, weights(shape));
  return apply(Binary::Kind::Add, scaled, weights(shape));
}

std::string Model::after(const std::function<void(Graph&)>& rewrite, double tolerance) {
  const Graph original = graph.clone();
  rewrite(graph);
  verify(graph);

  // Two calls, so that states are checked too.
  reference::Interpreter before(original);
  reference::Interpreter afterwards(graph);
  for (int call = 0; call < 2; ++call) {
    const Tensors inputs = random.inputs_for(original);
    EXPECT_TRUE(test::matches(afterwards.run(inputs), before.run(inputs), tolerance))
        << "\nbefore:\n"
        << to_string(original) << "after:\n"
        << to_string(graph);
  }
  return operators_of(graph);
}

}  // namespace strop::passes
