#include "ir/unroll.h"

#include "ir/builder.h"
#include "ir/limits.h"
#include "ir/ops/binary.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/unary.h"
#include "support/error.h"

namespace strop {
namespace {

// Builds the steps of one layer, and records their values.
class StepBuilder {
 public:
  StepBuilder(Graph& graph, Node& layer) : builder_(graph, layer), layer_(layer) {}

  Value& add(Value& a, Value& b, Activation activation = {}) {
    return node(Binary{Binary::Kind::Add, activation}, {&a, &b});
  }
  Value& subtract(Value& a, Value& b) { return node(Binary{Binary::Kind::Sub}, {&a, &b}); }
  Value& multiply(Value& a, Value& b) { return node(Binary{Binary::Kind::Mul}, {&a, &b}); }
  Value& sigmoid(Value& x) { return node(Unary{Unary::Kind::Sigmoid}, {&x}); }
  Value& tanh(Value& x) { return node(Unary{Unary::Kind::Tanh}, {&x}); }
  Value& linear(const std::vector<Value*>& inputs) { return node(FullyConnected{}, inputs); }

  Value* initial_state(size_t index) {
    return unrolled_.initial_states.emplace_back(&layer_.input(index));
  }

  /// `count` gates from `first` on, each `width` wide.
  Value& gates(Value& all, std::int64_t width, int first, int count = 1) {
    return node(Slice{{{0, all.shape()[0]}, {first * width, count * width}}}, {&all});
  }

  /// Part of a parameter, for all steps. A constant is cut now, so that no pass need follow.
  Value& rows(Value& parameter, std::int64_t first, std::int64_t count) const {
    const Tensor* whole = parameter.constant();
    if (whole == nullptr) return builder_.slice(parameter, 0, first, count);
    TensorType type = whole->type();
    const std::int64_t row_bytes = type.bytes() / type.shape[0];
    type.shape[0] = count;
    return builder_.constant(
        Tensor::copy_of(type, whole->bytes().subspan(first * row_bytes, count * row_bytes)));
  }

  /// Calls `step` on each element of the sequence, and puts what it returns in the layer's place.
  template <typename Step>
  void scan(bool reverse, Step step) {
    Value& sequence = layer_.input(0);
    const Shape& shape = sequence.shape();
    limits::check_node_count(shape[0]);
    std::vector<Value*> results(shape[0]);
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      const std::int64_t time = reverse ? shape[0] - 1 - i : i;
      Value& x = builder_.reshape(builder_.slice(sequence, 0, time, 1), {shape[1], shape[2]});
      unrolled_.steps.emplace_back();
      results[time] = &step(x);
      const size_t to_come = unrolled_.steps.back().size() * (shape[0] - 1 - i);
      limits::check_node_count(builder_.graph().node_count() + to_come);
    }
    Value& rows = builder_.concat(results, 0);
    Value& sequence_out = builder_.reshape(rows, layer_.output().shape());
    unrolled_.joined = results.size() > 1 ? &rows : &sequence_out;
    replace_output(0, sequence_out);
  }

  void replace_output(size_t index, Value& value) const {
    builder_.graph().replace_uses(layer_.output(index), value);
  }

  const UnrolledLayer& unrolled() const { return unrolled_; }

 private:
  Value& node(Op op, const std::vector<Value*>& inputs) {
    return *unrolled_.steps.back().emplace_back(&builder_.add(std::move(op), inputs));
  }

  Builder builder_;
  Node& layer_;
  UnrolledLayer unrolled_;
};

void unroll_lstm(StepBuilder& b, const Node& layer) {
  const auto& op = layer.as<Lstm>();
  Value* hidden = b.initial_state(Lstm::kHidden);
  Value* cell = b.initial_state(Lstm::kCell);
  const std::int64_t width = cell->shape()[1];
  const Activation clip = op.cell_clip > 0 ? Activation{-op.cell_clip, op.cell_clip} : Activation{};
  std::vector<Value*> peepholes;
  for (int i = 0; op.has_peepholes && i < 3; ++i) {
    peepholes.push_back(&b.rows(layer.input(Lstm::kPeepholes), i * width, width));
  }

  b.scan(op.reverse, [&](Value& x) -> Value& {
    Value& from_x = b.linear({&x, &layer.input(Lstm::kWeights), &layer.input(Lstm::kBias)});
    Value& sums = b.add(from_x, b.linear({hidden, &layer.input(Lstm::kRecurrentWeights)}));
    const auto gate = [&](int index, int peephole) -> Value& {
      Value& sum = b.gates(sums, width, index);
      return b.sigmoid(op.has_peepholes ? b.add(sum, b.multiply(*cell, *peepholes[peephole]))
                                        : sum);
    };
    Value& input_gate = gate(0, 0);
    Value& added = b.multiply(input_gate, b.tanh(b.gates(sums, width, 2)));
    cell = &b.add(b.multiply(gate(1, 1), *cell), added, clip);
    Value& output_gate = gate(3, 2);
    hidden = &b.multiply(output_gate, b.tanh(*cell));
    if (op.has_projection) hidden = &b.linear({hidden, layer.inputs().back()});
    return *hidden;
  });
  b.replace_output(1, *hidden);
  b.replace_output(2, *cell);
}

void unroll_gru(StepBuilder& b, const Node& layer) {
  const auto& op = layer.as<Gru>();
  Value* hidden = b.initial_state(Gru::kHidden);
  const std::int64_t width = hidden->shape()[1];
  Value& gate_weights = b.rows(layer.input(Gru::kRecurrentWeights), 0, 2 * width);
  Value& gate_bias = b.rows(layer.input(Gru::kRecurrentBias), 0, 2 * width);
  Value& new_weights = b.rows(layer.input(Gru::kRecurrentWeights), 2 * width, width);
  Value& new_bias = b.rows(layer.input(Gru::kRecurrentBias), 2 * width, width);

  b.scan(op.reverse, [&](Value& x) -> Value& {
    Value& from_x = b.linear({&x, &layer.input(Gru::kWeights), &layer.input(Gru::kBias)});
    Value& from_hidden = b.linear({hidden, &gate_weights, &gate_bias});
    Value& gates = b.sigmoid(b.add(b.gates(from_x, width, 0, 2), from_hidden));
    Value& reset = b.gates(gates, width, 0);
    Value& kept = op.linear_before_reset
                      ? b.multiply(reset, b.linear({hidden, &new_weights, &new_bias}))
                      : b.linear({&b.multiply(reset, *hidden), &new_weights, &new_bias});
    Value& candidate = b.tanh(b.add(b.gates(from_x, width, 2), kept));
    Value& update = b.gates(gates, width, 1);
    hidden = &b.add(candidate, b.multiply(update, b.subtract(*hidden, candidate)));
    return *hidden;
  });
  b.replace_output(1, *hidden);
}

}  // namespace

std::vector<UnrolledLayer> unroll_recurrent_layers(Graph& graph) {
  std::vector<UnrolledLayer> layers;
  for (Node* node : graph.nodes()) {
    if (!node->is<Lstm>() && !node->is<Gru>()) continue;
    StepBuilder builder(graph, *node);
    with_context(describe(*node),
                 [&] { (node->is<Lstm>() ? unroll_lstm : unroll_gru)(builder, *node); });
    layers.push_back(builder.unrolled());
  }
  if (!layers.empty()) graph.remove_dead_nodes();
  return layers;
}

}  // namespace strop
