// SVDF: a fully connected layer gives features, and a filter over time weighs the latest of each.

#include "ir/ops/svdf.h"

#include "formats/tflite/read/own_state.h"
#include "formats/tflite/read/translations.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr size_t kSvdfState = 4;

Value& svdf_bias(const Operation& op, std::int64_t rank, DType dtype) {
  if (op.has_input(3)) return op.input(3);
  const Value& weights = op.input(1);
  const std::int64_t filters = weights.rank() > 0 ? weights.shape()[0] : 0;
  return op.builder.constant(
      Tensor(TensorType{dtype, {filters / std::max<std::int64_t>(rank, 1)}}));
}

// The filter over time is a convolution, with a group for each unit.
void read_float_svdf(const Operation& op, const fb::SvdfOptionsT& options) {
  const std::int64_t state = op.input_tensor(kSvdfState);
  require(op.scope.find(state) == nullptr, "an earlier operator uses its state");
  const Emitter emitter(op.builder);
  const Term x = emitter.term(op.input(0));
  const Term feature_weights = emitter.term(weights_for(op, x.value(), 1));
  const Term time_weights = emitter.term(weights_for(op, x.value(), 2));
  const Term bias = emitter.term(svdf_bias(op, options.rank, DType::Float32));
  const std::array types = {x.value().type(), type_of(op.scope.tensor(state)),
                            feature_weights.value().type(), time_weights.value().type(),
                            bias.value().type()};
  const SvdfSizes sizes = svdf_sizes(types, options.rank);

  const Term features = x.apply(FullyConnected{}, {feature_weights});
  const Term memory =
      with_history(op, features.reshape({sizes.batch, 1, 1, sizes.filters}), 1, sizes.steps - 1);
  const Term filters = time_weights.unflatten(0, {sizes.units, options.rank}).swap_axes(1, 2);
  const bool ends_in_tanh = options.activation == fb::Activation::TANH;
  const Conv over_time = {Window(2), sizes.units,
                          ends_in_tanh ? Activation{} : fused_activation(options.activation)};
  const Term y = memory.apply(over_time, {filters.unsqueeze(2), bias}).flatten(1);
  op.set_output((ends_in_tanh ? y.apply(Unary::Kind::Tanh) : y).value());
  op.scope.bind(op.builder, state, memory.swap_axes(1, 3).flatten(1).value());
}

// Neither runtime applies the activation in integers: a ReLU is in the output's zero point.
void read_integer_svdf(const Operation& op, const fb::SvdfOptionsT& options) {
  const TensorType output = op.output_type();
  require(output.is_quantized(), "its output has no scale");
  const Node& node =
      op.builder.add_node(Svdf{options.rank, *output.quantization},
                          {&op.input(0), &op.input(kSvdfState), &op.input(1), &op.input(2),
                           &svdf_bias(op, options.rank, DType::Int32)});
  op.set_output(node.output(0));
  op.scope.bind(op.builder, op.input_tensor(kSvdfState), node.output(1));
}

void read_svdf(const Operation& op) {
  require(op.scope.tensor(op.input_tensor(kSvdfState)).is_variable(),
          "its state is not a variable");
  const auto read = op.input(0).type().is_float32() ? read_float_svdf : read_integer_svdf;
  read(op, op.options<fb::SvdfOptions>());
}

}  // namespace

Translations svdf_translations() { return {{"SVDF", read_svdf}}; }

}  // namespace strop::formats::tflite
