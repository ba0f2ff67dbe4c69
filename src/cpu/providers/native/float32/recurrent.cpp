// LSTM and GRU. What the inputs add to the gates is one large product for the whole sequence, which
// leaves only the small product with the hidden state for each step.

#include "ir/ops/recurrent.h"

#include <optional>

#include "cpu/providers/native/float32/product.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/simd/elementwise.h"
#include "ir/limits.h"

namespace strop::cpu::native {
namespace {

struct Sequence {
  explicit Sequence(const Node& node)
      : steps(node.input(0).shape()[0]),
        batch(node.input(0).shape()[1]),
        width(node.output().shape()[2]),
        is_lstm(node.is<Lstm>()),
        is_reversed(is_lstm ? node.as<Lstm>().reverse : node.as<Gru>().reverse),
        resets_first(!is_lstm && !node.as<Gru>().linear_before_reset),
        gates((is_lstm ? 4 : 3) * width),
        weights(node.input(is_lstm ? size_t{Lstm::kWeights} : Gru::kWeights)),
        recurrent_weights(
            node.input(is_lstm ? size_t{Lstm::kRecurrentWeights} : Gru::kRecurrentWeights)),
        bias(node.input(is_lstm ? size_t{Lstm::kBias} : Gru::kBias)),
        recurrent_bias(is_lstm ? nullptr : &node.input(Gru::kRecurrentBias)) {}

  std::int64_t steps;
  std::int64_t batch;
  std::int64_t width;
  bool is_lstm;
  bool is_reversed;
  bool resets_first;
  std::int64_t gates;
  const Value& weights;
  const Value& recurrent_weights;
  const Value& bias;
  const Value* recurrent_bias;
};

// Multiplies dense rows by the constant weights of some `outputs`.
class Projection {
 public:
  Projection(const Routines& routines, const StepResources& resources, std::int64_t rows,
             const Value& weights, const Value* bias, Range outputs)
      : routines_(routines),
        threads_(resources.threads),
        rows_(rows),
        layout_(routines, rows, weights.shape()[1], outputs.size()),
        source_({.pixel_step = layout_.depth()}),
        destination_({.pixel_step = weights.shape()[0], .origin = outputs.begin}) {
    const auto from_first = [&](const Value& value, std::int64_t row_floats) {
      return value.constant()->values<float>().data() + outputs.begin * row_floats;
    };
    packed_ = resources.weights.pack<float>(layout_.floats(), [&](float* packed) {
      if (bias != nullptr) pack_bias(layout_, from_first(*bias, 1), packed);
      pack_columns(routines, layout_, from_first(weights, layout_.depth()), layout_.depth(),
                   {0, layout_.depth()}, packed);
    });
  }

  void apply(const float* input, float* output, const float* addend = nullptr) const {
    multiply({routines_, layout_, packed_, source_, input}, rows_,
             {output, destination_, no_epilogue_, addend}, threads_);
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  std::int64_t rows_;
  PanelLayout layout_;
  RowSource source_;
  PixelGrid destination_;
  Epilogue no_epilogue_;
  const float* packed_ = nullptr;
};

class RecurrentKernel final : public Kernel {
 public:
  RecurrentKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        node_(*node),
        sequence_(*node),
        from_input_(routines, resources, sequence_.steps * sequence_.batch, sequence_.weights,
                    &sequence_.bias, {0, sequence_.gates}),
        from_hidden_(routines, resources, sequence_.batch, sequence_.recurrent_weights,
                     sequence_.recurrent_bias,
                     {0, sequence_.gates - (sequence_.resets_first ? sequence_.width : 0)}) {
    if (sequence_.resets_first) {
      from_reset_hidden_.emplace(routines, resources, sequence_.batch, sequence_.recurrent_weights,
                                 sequence_.recurrent_bias,
                                 Range{2 * sequence_.width, sequence_.gates});
    }
    if (const auto* lstm = node->get_if<Lstm>(); lstm != nullptr && lstm->cell_clip > 0) {
      cell_bounds_ = {-lstm->cell_clip, lstm->cell_clip};
    }
  }

  std::int64_t scratch_bytes() const override {
    return (sequence_.steps + 1) * sequence_.batch * sequence_.gates * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<float>(node_.input(0));
    first_hidden_ = memory.read<float>(node_.input(1));
    output_ = memory.write<float>(node_.output(0));
    last_hidden_ = memory.write<float>(node_.output(1));
    if (sequence_.is_lstm) {
      first_cell_ = memory.read<float>(node_.input(Lstm::kCell));
      cell_ = memory.write<float>(node_.output(2));
    }
    gates_ = reinterpret_cast<float*>(scratch);
    input_gates_ = gates_ + sequence_.batch * sequence_.gates;
  }

  void run() override {
    const std::int64_t state_floats = sequence_.batch * sequence_.width;
    from_input_.apply(input_, input_gates_);
    if (sequence_.is_lstm) std::copy_n(first_cell_, state_floats, cell_);
    const float* hidden = first_hidden_;
    for (std::int64_t i = 0; i < sequence_.steps; ++i) {
      const std::int64_t step = sequence_.is_reversed ? sequence_.steps - 1 - i : i;
      float* next = output_ + step * state_floats;
      advance(input_gates_ + step * sequence_.batch * sequence_.gates, hidden, next);
      hidden = next;
    }
    std::copy_n(hidden, state_floats, last_hidden_);
  }

 private:
  using enum Binary::Kind;

  void advance(const float* input_gates, const float* hidden, float* next) const {
    from_hidden_.apply(hidden, gates_, sequence_.is_lstm ? input_gates : nullptr);
    if (sequence_.is_lstm) {
      for_each_row([&](std::int64_t gate, std::int64_t state) {
        update_lstm(gates_ + gate, cell_ + state, next + state);
      });
      return;
    }
    for_each_row([&](std::int64_t gate, std::int64_t state) {
      reset_gru(gates_ + gate, input_gates + gate, hidden + state, next + state);
    });
    if (from_reset_hidden_) from_reset_hidden_->apply(next, gates_);
    for_each_row([&](std::int64_t gate, std::int64_t state) {
      update_gru(gates_ + gate, input_gates + gate, hidden + state, next + state);
    });
  }

  // Calls `action` with where each sequence's gates and state start.
  template <typename Action>
  void for_each_row(Action action) const {
    for (std::int64_t row = 0; row < sequence_.batch; ++row) {
      action(row * sequence_.gates, row * sequence_.width);
    }
  }

  void update_lstm(float* gates, float* cell, float* next) const {
    float* input = gates;
    float* forget = input + sequence_.width;
    float* candidate = forget + sequence_.width;
    float* output = candidate + sequence_.width;
    for (float* gate : {input, forget, output}) map(Unary::Kind::Sigmoid, gate, gate);
    map(Unary::Kind::Tanh, candidate, candidate);
    combine({Mul}, input, candidate, candidate);
    combine({Mul}, forget, cell, forget);
    combine({Add, cell_bounds_}, forget, candidate, cell);
    map(Unary::Kind::Tanh, cell, candidate);
    combine({Mul}, output, candidate, next);
  }

  // Applies the reset gate to the candidate's product, or to the state that is yet to be
  // multiplied.
  void reset_gru(float* gates, const float* input_gates, const float* hidden,
                 float* reset_hidden) const {
    float* reset = gates;
    float* update = reset + sequence_.width;
    float* candidate = update + sequence_.width;
    for (float* gate : {reset, update}) {
      combine({Add}, gate, input_gates + (gate - gates), gate);
      map(Unary::Kind::Sigmoid, gate, gate);
    }
    if (sequence_.resets_first) {
      combine({Mul}, reset, hidden, reset_hidden);
    } else {
      combine({Mul}, reset, candidate, candidate);
    }
  }

  void update_gru(float* gates, const float* input_gates, const float* hidden, float* next) const {
    float* update = gates + sequence_.width;
    float* candidate = update + sequence_.width;
    combine({Add}, candidate, input_gates + (candidate - gates), candidate);
    map(Unary::Kind::Tanh, candidate, candidate);
    combine({Sub}, hidden, candidate, next);
    combine({Mul}, update, next, next);
    combine({Add}, candidate, next, next);
  }

  void map(Unary::Kind kind, const float* input, float* output) const {
    routines_.map({{kind}, input, output, sequence_.width});
  }

  void combine(const Binary& function, const float* left, const float* right, float* output) const {
    routines_.binary({function, {left}, {right}, output, sequence_.width, 1});
  }

  const Routines& routines_;
  const Node& node_;
  Sequence sequence_;
  Projection from_input_;
  Projection from_hidden_;
  std::optional<Projection> from_reset_hidden_;
  Activation cell_bounds_;
  const float* input_ = nullptr;
  const float* first_hidden_ = nullptr;
  const float* first_cell_ = nullptr;
  float* output_ = nullptr;
  float* last_hidden_ = nullptr;
  float* cell_ = nullptr;
  float* gates_ = nullptr;        // Of the current step.
  float* input_gates_ = nullptr;  // Of every step.
};

}  // namespace

void consider_recurrent(const Request& request) {
  constexpr double kEfficiency = 0.4;
  const Node& node = request.node();
  const auto* lstm = node.get_if<Lstm>();
  if (lstm == nullptr && !node.is<Gru>()) return;
  const Sequence sequence(node);
  const bool is_plain = lstm == nullptr || (!lstm->has_peepholes && !lstm->has_projection);
  const auto parameters =
      node.inputs().subspan(sequence.is_lstm ? size_t{Lstm::kWeights} : Gru::kWeights);
  if (!request.need(is_plain, "it has no peepholes and no projection") ||
      !request.need(std::ranges::all_of(parameters, &Value::constant),
                    "the weights are not constant") ||
      !request.need(4 * node.output().type().bytes() <= limits::kMaxTensorBytes,
                    "it is too long")) {
    return;
  }
  const Work work = {static_cast<double>(node.macs()), kEfficiency, bytes_touched({&node})};
  request.offer<RecurrentKernel>({&node}, estimate_ns(work), &node);
}

}  // namespace strop::cpu::native
