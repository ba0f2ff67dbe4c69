#include "ir/ops/recurrent.h"
#include "formats/lowering/products.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

/// One layer's parameters for one direction.
struct Parameters {
  Term weights;
  Term recurrent_weights;
  Term bias;
  Term recurrent_bias;
  std::optional<Term> projection;
};

/// Gives each step's output, and then the final states.
using Layer = Terms (*)(Term sequence, const Terms& states, const Parameters&, bool reverse);

Terms lstm_layer(Term sequence, const Terms& states, const Parameters& given, bool reverse) {
  Terms inputs = {sequence,      states.front(),          states.back(),
                  given.weights, given.recurrent_weights, given.bias + given.recurrent_bias};
  if (given.projection) inputs.push_back(*given.projection);
  const Lstm op = {.reverse = reverse, .has_projection = given.projection.has_value()};
  return sequence.emitter().add(op, inputs);
}

Terms gru_layer(Term sequence, const Terms& states, const Parameters& given, bool reverse) {
  return sequence.emitter().add(
      Gru{reverse}, {sequence, states.front(), given.weights, given.recurrent_weights, given.bias,
                     given.recurrent_bias});
}

template <bool UsesRelu>
Terms rnn_layer(Term sequence, const Terms& states, const Parameters& given, bool reverse) {
  return simple_rnn(sequence, states.front(), given.weights, given.recurrent_weights,
                    given.bias + given.recurrent_bias, UsesRelu, reverse);
}

Term bias_or_zeros(std::optional<Term> bias, Term weights) {
  return bias ? *bias : weights.scalar(0).broadcast({weights.size(0)});
}

// For each layer and direction the list holds two weights, then two biases and a projection if the
// module has them.
std::vector<Parameters> parameters_of(Call& call, std::int64_t count) {
  const Terms all = call.tensors("params");
  const bool has_biases = call.flag("has_biases");
  const std::int64_t usual = has_biases ? 4 : 2;
  const std::int64_t each = std::ssize(all) / count;
  require(each * count == std::ssize(all) && (each == usual || each == usual + 1),
          "its {} parameters do not fit its layers", all.size());

  std::vector<Parameters> groups;
  for (auto group = all.begin(); group != all.end(); group += each) {
    const auto bias = [&](int index) {
      return bias_or_zeros(has_biases ? std::optional(group[index]) : std::nullopt, group[0]);
    };
    groups.push_back({group[0], group[1], bias(2), bias(3)});
    if (each > usual) groups.back().projection = group[usual];
  }
  return groups;
}

template <Layer Run>
Terms stacked_layers(Call& call) {
  const bool drops = call.real("dropout") > 0;
  require_inference(call.flag("train") && drops);
  const Terms initial = call.tensors("hx");
  const int directions = call.flag("bidirectional") ? 2 : 1;
  const std::int64_t count = initial.empty() ? 0 : initial.front().size(0);
  require(count > 0 && count % directions == 0 && count / directions == call.integer("num_layers"),
          "its state does not fit its layers");
  const std::vector<Parameters> parameters = parameters_of(call, count);
  const int time_axis = call.flag("batch_first") ? 1 : 0;

  Term sequence = call.self().swap_axes(0, time_axis);
  std::vector<Terms> final_states(initial.size());
  for (std::int64_t first = 0; first < count; first += directions) {
    Terms outputs;
    for (std::int64_t index = first; index < first + directions; ++index) {
      Terms states;
      for (const Term state : initial) states.push_back(state.at(0, index));
      const Terms results = Run(sequence, states, parameters[index], index > first);
      require(results.size() == states.size() + 1, "it is given {} states", states.size());
      outputs.push_back(results.front());
      for (size_t i = 0; i < states.size(); ++i) final_states[i].push_back(results[i + 1]);
    }
    sequence = concat(outputs, -1);
  }

  Terms results = {sequence.swap_axes(0, time_axis)};
  for (const Terms& state : final_states) results.push_back(stack(state, 0));
  return results;
}

template <Layer Run>
Terms single_step(Call& call) {
  const Term weights = call.tensor("w_ih");
  const Parameters parameters = {weights, call.tensor("w_hh"),
                                 bias_or_zeros(call.optional_tensor("b_ih"), weights),
                                 bias_or_zeros(call.optional_tensor("b_hh"), weights)};
  const Terms states = call.tensors("hx");
  require(!states.empty(), "it is given no state");
  const Terms results = Run(call.self().unsqueeze(0), states, parameters, false);
  return {results.begin() + 1, results.end()};
}

constexpr auto kRecurrentOperators = std::to_array<AtenOperator>({
    {"gru", stacked_layers<gru_layer>},
    {"gru_cell", single_step<gru_layer>},
    {"lstm", stacked_layers<lstm_layer>},
    {"lstm_cell", single_step<lstm_layer>},
    {"rnn_relu", stacked_layers<rnn_layer<true>>},
    {"rnn_relu_cell", single_step<rnn_layer<true>>},
    {"rnn_tanh", stacked_layers<rnn_layer<false>>},
    {"rnn_tanh_cell", single_step<rnn_layer<false>>},
});

}  // namespace

AtenFamily recurrent_operators() { return kRecurrentOperators; }

}  // namespace strop::formats::pt2
