#include "ir/ops/recurrent.h"
#include <algorithm>

#include "formats/lowering/products.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

enum RecurrentInput : size_t {
  kSequenceInput,
  kWeightsInput,
  kRecurrentWeightsInput,
  kBiasInput,
  kLengthsInput,
  kHiddenInput,
  kCellInput,
  kPeepholesInput,
  kWeightScaleInput,  ///< Of `DynamicQuantizeLSTM`: a scale and a zero point for each matrix.
};

// The weights as [directions,gates,depth]. Quantized ones are stored the other way round.
// onnxruntime rounds the activations on the fly as well, which only adds error.
Term matrices_of(Call& call, RecurrentInput input) {
  const Term stored = call.input(input);
  if (stored.is_real()) return stored;
  const size_t scale = kWeightScaleInput + (input == kWeightsInput ? 0 : 2);
  const auto by_gate = [&](size_t index) {
    return call.input(index).cast(DType::Float32).reshape({stored.size(0), -1, 1});
  };
  const Term steps = stored.swap_axes(1, 2).cast(DType::Float32);
  const Term centred = steps - by_gate(scale + 1);
  return centred * by_gate(scale);
}

/// One direction of a layer, with its tensors as the graph's operators take them.
class Direction {
 public:
  /// `gate_order` gives ONNX's position of each of the graph's gates.
  Direction(Call& call, Term sequence, int index, Axes gate_order)
      : call_(call), sequence_(sequence), index_(index), gate_order_(std::move(gate_order)) {}

  Term weights(RecurrentInput input) const {
    return reordered(matrices_of(call_, input).at(0, index_), gate_order_);
  }
  Term peepholes() const { return reordered(own(kPeepholesInput), {0, 2, 1}); }

  /// Half 0 goes with the weights, and half 1 with the recurrent weights.
  Term bias(int half) const {
    if (!call_.has_input(kBiasInput)) return zeros({matrices_of(call_, kWeightsInput).size(1)});
    return reordered(own(kBiasInput).unflatten(0, {2, -1}).at(0, half), gate_order_);
  }

  Term summed_bias() const { return bias(0) + bias(1); }

  Term state(RecurrentInput input) const {
    if (call_.has_input(input)) return call_.input(input).at(call_.flag("layout") ? 1 : 0, index_);
    return zeros({sequence_.size(1), matrices_of(call_, kRecurrentWeightsInput).size(-1)});
  }

 private:
  Term own(RecurrentInput input) const { return call_.input(input).at(0, index_); }
  Term zeros(const Shape& shape) const { return sequence_.scalar(0).broadcast(shape); }

  static Term reordered(Term gates, const Axes& order) {
    return gates.unflatten(0, {std::ssize(order), -1})
        .gather(0, {order.begin(), order.end()})
        .flatten(0, 1);
  }

  Call& call_;
  Term sequence_;
  int index_;
  Axes gate_order_;
};

// Spelling out the usual activations, once for each direction, changes nothing.
void expect_activations(Call& call, const std::vector<std::string>& usual) {
  if (!call.has("activations")) return;
  const std::vector<std::string> given = call.texts("activations");
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] != usual[i % usual.size()]) refuse("activations='{}' is not supported", given[i]);
  }
}

Terms lstm_direction(Call& call, Term sequence, int index, bool reverse) {
  expect_activations(call, {"Sigmoid", "Tanh", "Tanh"});
  call.expect("input_forget", 0);
  const Direction direction(call, sequence, index, {0, 2, 3, 1});
  Terms inputs = {sequence,
                  direction.state(kHiddenInput),
                  direction.state(kCellInput),
                  direction.weights(kWeightsInput),
                  direction.weights(kRecurrentWeightsInput),
                  direction.summed_bias()};
  const Lstm op = {.reverse = reverse, .has_peepholes = call.has_input(kPeepholesInput)};
  if (op.has_peepholes) inputs.push_back(direction.peepholes());
  return call.emitter().add(op, inputs);
}

Terms gru_direction(Call& call, Term sequence, int index, bool reverse) {
  expect_activations(call, {"Sigmoid", "Tanh"});
  const Direction direction(call, sequence, index, {1, 0, 2});
  return call.emitter().add(
      Gru{reverse, call.flag("linear_before_reset")},
      {sequence, direction.state(kHiddenInput), direction.weights(kWeightsInput),
       direction.weights(kRecurrentWeightsInput), direction.bias(0), direction.bias(1)});
}

Terms rnn_direction(Call& call, Term sequence, int index, bool reverse) {
  const bool uses_relu =
      call.has("activations") && std::ranges::count(call.texts("activations"), "Relu") > 0;
  expect_activations(call, {uses_relu ? "Relu" : "Tanh"});
  const Direction direction(call, sequence, index, {0});
  return simple_rnn(sequence, direction.state(kHiddenInput), direction.weights(kWeightsInput),
                    direction.weights(kRecurrentWeightsInput), direction.summed_bias(), uses_relu,
                    reverse);
}

void expect_full_lengths(Call& call, Term sequence) {
  if (!call.has_input(kLengthsInput)) return;
  const Shape lengths = call.known_integers(kLengthsInput, "sequence_lens");
  if (lengths != Shape(lengths.size(), sequence.size(0))) {
    refuse("sequence_lens shorter than the sequence are not supported");
  }
}

template <Terms (*Run)(Call&, Term, int, bool)>
Terms recurrent_layer(Call& call) {
  const std::int64_t hidden_size = matrices_of(call, kRecurrentWeightsInput).size(-1);
  require(call.integer("hidden_size", hidden_size) == hidden_size,
          "its hidden_size is not that of its weights, {}", hidden_size);
  const bool is_batch_first = call.flag("layout");
  const Term sequence = call.input(kSequenceInput).swap_axes(0, is_batch_first ? 1 : 0);
  expect_full_lengths(call, sequence);

  const std::string direction = call.text("direction", "forward");
  if (direction != "reverse" && direction != "bidirectional") call.expect("direction", "forward");
  std::vector<Terms> runs = {Run(call, sequence, 0, direction == "reverse")};
  if (direction == "bidirectional") runs.push_back(Run(call, sequence, 1, true));

  // Each result has an axis for the direction, just before its batch axis.
  Terms results;
  for (size_t i = 0; i < runs.front().size(); ++i) {
    Terms parts;
    for (const Terms& run : runs) parts.push_back(run[i]);
    const Term joined = stack(parts, -3);
    results.push_back(is_batch_first ? joined.move_axis(-2, 0) : joined);
  }
  return results;
}

constexpr auto kRecurrentOperators = std::to_array<OnnxOperator>({
    {"GRU", recurrent_layer<gru_direction>},
    {"LSTM", recurrent_layer<lstm_direction>},
    {"RNN", recurrent_layer<rnn_direction>},
    {"com.microsoft.DynamicQuantizeLSTM", recurrent_layer<lstm_direction>},
});

}  // namespace

OnnxFamily recurrent_operators() { return kRecurrentOperators; }

}  // namespace strop::formats::onnx
