#include "cpu/providers/native/conv_layer.h"

#include <algorithm>
#include <cmath>

#include "arithmetic/padding_rule.h"
#include "ir/limits.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "support/mapped_pages.h"

namespace strop::cpu::native {
namespace {

template <typename Convolution>
std::optional<ConvLayer> convolution_as_layer(const Node& node) {
  const Convolution& conv = node.as<Convolution>();
  if (conv.window.size() != 2) return std::nullopt;
  const Shape& input = node.input(0).shape();
  const Shape& filter = node.input(1).shape();
  const Access access = node.access();
  return ConvLayer{.node = &node,
                   .is_transposed = node.is<ConvTranspose>(),
                   .batch = input[0],
                   .rows = {access.windows[0]},
                   .columns = {access.windows[1]},
                   .groups = conv.groups,
                   .input_channels = filter[3],
                   .output_channels = filter[0] / conv.groups,
                   .bounds = conv.activation};
}

ConvLayer fully_connected_as_layer(const Node& node) {
  const Shape& filter = node.input(1).shape();
  const Shape& output = node.output().shape();
  const std::int64_t rows = element_count(std::span(output).first(output.size() - 1));
  return {.node = &node,
          .columns = {{.input = rows, .output = rows}},
          .input_channels = filter[1],
          .output_channels = filter[0],
          .bounds = node.as<FullyConnected>().activation};
}

bool pads_only_space(const Pad& pad) {
  const bool has_other_value = pad.mode == Pad::Mode::Constant && pad.value != 0;
  return !has_other_value && pad.before[0] + pad.after[0] + pad.before[3] + pad.after[3] == 0;
}

void take_over_border(ConvAxis& axis, const Pad& pad, int index) {
  axis.border_before = pad.before[index];
  axis.border_after = pad.after[index];
  axis.border_mode = pad.mode;
  axis.input -= axis.border_before + axis.border_after;
}

// No kernel's padded copy or table is longer than this along the axis.
double longest_span(const ConvAxis& axis) {
  const WindowAxis& window = axis.window;
  const std::int64_t padding = std::abs(window.pad_before) + std::abs(window.pad_after);
  return static_cast<double>(axis.input + padding + 2 * (window.extent(axis.taps) - 1));
}

}  // namespace

std::int64_t ConvAxis::source_of(std::int64_t padded) const {
  const std::int64_t position = padded - padding_before();
  if (position >= 0 && position < input) return position;
  if (position < -border_before || position >= input + border_after) return -1;
  return arithmetic::padding_source(border_mode, position, input).value_or(-1);
}

double ConvLayer::bytes_spared() const {
  const auto bytes = static_cast<double>(node->input(1).type().bytes());
  return method == GemmMethod::Bfloat16 ? bytes / 2 : 0;
}

std::string_view ConvLayer::obstacle() const {
  const auto parameters = node->inputs().subspan(1);
  if (std::ranges::any_of(parameters, [](const Value* value) { return !value->constant(); })) {
    return "the weights or the bias are not constant";
  }
  if (depth() == 0 || output_channels == 0 || input().type().elements() == 0) {
    return "a tensor is empty";
  }
  // This keeps offsets within 32 bits, and scratch in proportion.
  constexpr std::int64_t kLongestStep = 1 << 12;
  const double padded_bytes = longest_span(rows) * longest_span(columns) *
                              static_cast<double>(batch * input_pixel_floats() * sizeof(float));
  if (padded_bytes > 2 * limits::kMaxTensorBytes ||
      std::max(rows.window.stride, columns.window.stride) > kLongestStep) {
    return "its padding or stride is too large";
  }
  constexpr std::int64_t kLongestConvertedRow = 1 << 20;
  if (method != GemmMethod::Plain && depth() > kLongestConvertedRow) {
    return "its window is too large";
  }
  return {};
}

const float* ConvLayer::weights() const {
  return node->input(1).constant()->values<float>().data();
}

const float* ConvLayer::bias() const {
  const Value* value = node->optional_input(2);
  return value != nullptr ? value->constant()->values<float>().data() : nullptr;
}

void ConvLayer::release_weights() const {
  const Tensor& weights = *node->input(1).constant();
  if (weights.is_view()) release_mapped_pages(weights.bytes());
}

// Each phase of a transposed layer reads all the filters again, so those are made once and whole.
const float* FilterReader::read(Range channels) {
  const Tensor& weights = *layer_.node->input(1).constant();
  const std::int64_t first = channels.begin * layer_.depth();
  if (layer_.is_transposed || !weights.is_deferred()) return layer_.weights() + first;
  filters_.resize(channels.size() * layer_.depth());
  weights.copy_bytes(first * sizeof(float), std::as_writable_bytes(std::span(filters_)));
  return filters_.data();
}

Nodes ConvLayer::leading(const Nodes& tail) const {
  Nodes nodes = tail;
  if (pad != nullptr) nodes.insert(nodes.begin(), pad);
  return nodes;
}

std::optional<ConvLayer> as_layer(const Node* node, GemmMethod method) {
  const auto is_float = [](const Value* value) { return value->type().is_float32(); };
  if (node == nullptr || !std::ranges::all_of(node->inputs(), is_float)) return std::nullopt;
  std::optional<ConvLayer> layer = as_layer_of_any_type(*node);
  if (layer) layer->method = method;
  return layer;
}

std::optional<ConvLayer> as_layer_of_any_type(const Node& node) {
  if (node.is<Conv>()) return convolution_as_layer<Conv>(node);
  if (node.is<ConvTranspose>()) return convolution_as_layer<ConvTranspose>(node);
  if (node.is<FullyConnected>()) return fully_connected_as_layer(node);
  return std::nullopt;
}

std::vector<ConvLayer> with_and_without_pad(const ConvLayer& layer) {
  const Value& input = layer.input();
  const Node* before = input.producer();
  const bool can_take_over = layer.node->is<Conv>() && before != nullptr && before->is<Pad>() &&
                             input.sole_consumer() != nullptr &&
                             pads_only_space(before->as<Pad>()) &&
                             before->input(0).type().elements() > 0;
  if (!can_take_over) return {layer};

  ConvLayer padded = layer;
  padded.pad = before;
  take_over_border(padded.rows, before->as<Pad>(), 1);
  take_over_border(padded.columns, before->as<Pad>(), 2);
  return {layer, padded};
}

}  // namespace strop::cpu::native
