#include "ir/bands.h"

#include <algorithm>

#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "support/arithmetic.h"

namespace strop {
namespace {

// A matrix that starts with so many full rows is taken for dense, and not read any further.
constexpr std::int64_t kRowsThatTell = 16;

// Nothing unless each output row is the product of the input row in its place.
std::optional<Activation> activation_of_row_product(const Node& node) {
  if (const auto* layer = node.get_if<FullyConnected>()) return layer->activation;
  const auto* conv = node.get_if<Conv>();
  const bool is_pointwise = conv != nullptr && conv->window == Window(conv->window.size()) &&
                            node.input(1).type().elements() ==
                                node.input(0).shape().back() * node.output().shape().back() &&
                            conv->groups == 1;
  return is_pointwise ? std::optional(conv->activation) : std::nullopt;
}

}  // namespace

std::optional<Bands> Bands::of(const Node& node, std::int64_t group_size,
                               std::int64_t length_step) {
  const std::optional<Activation> activation = activation_of_row_product(node);
  if (!activation || !std::ranges::all_of(node.input_types(), &TensorType::is_float32) ||
      !std::ranges::all_of(node.inputs().subspan(1), &Value::constant)) {
    return std::nullopt;
  }
  Bands bands;
  bands.node_ = &node;
  bands.inputs = node.input(0).shape().back();
  bands.outputs = node.output().shape().back();
  bands.activation = *activation;
  if (bands.outputs < group_size) return std::nullopt;

  // Rows are copied one by one, so that an ordinary layer's weights can stay deferred.
  const Tensor& weights = *node.input(1).constant();
  std::vector<float> row(bands.inputs);
  for (std::int64_t output = 0; output < bands.outputs; output += group_size) {
    Group group = {std::min(output, bands.outputs - group_size), length_step};
    for (std::int64_t i = 0; i < group_size; ++i) {
      weights.copy_bytes((group.first_output + i) * bands.inputs * sizeof(float),
                         std::as_writable_bytes(std::span(row)));
      const Band band = band_of<float>(row);
      group.starts.push_back(band.start);
      group.length = std::max(group.length, round_up(band.length, length_step));
    }
    bands.products += group_size * group.length;
    const std::int64_t rows = output + group_size;
    const bool starts_dense = rows >= kRowsThatTell && bands.products >= rows * bands.inputs;
    if (starts_dense || group.length > bands.inputs ||
        2 * bands.products > weights.type().elements()) {
      return {};
    }
    for (std::int64_t& start : group.starts) start = std::min(start, bands.inputs - group.length);
    bands.groups.push_back(std::move(group));
  }
  return bands;
}

std::vector<float> Bands::packed() const {
  const std::span<const float> weights = node_->input(1).constant()->values<float>();
  const Value* bias = node_->optional_input(2);
  std::vector<float> stream;
  for (const auto& [first_output, length, starts] : groups) {
    for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
      stream.push_back(bias != nullptr ? bias->constant()->values<float>()[first_output + i] : 0);
    }
    for (std::int64_t step = 0; step < length; ++step) {
      for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
        stream.push_back(weights[(first_output + i) * inputs + starts[i] + step]);
      }
    }
  }
  return stream;
}

}  // namespace strop
