#include "formats/tflite/padding.h"

#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

namespace strop::formats::tflite {
namespace {

bool has_padding(const Node& node, size_t index, fb::Padding padding) {
  const WindowAxis& axis = window_of(node)[index];
  const std::int64_t taps = kernel_of(node)[index];
  const std::int64_t input = node.input(0).shape()[index + 1];
  const std::int64_t output = node.output().shape()[index + 1];
  const WindowAxis bare = {axis.stride, axis.dilation};
  const bool is_valid = padding == fb::Padding::VALID;

  if (node.is<ConvTranspose>()) {
    if (is_valid) return !axis.is_padded();
    return output == input * axis.stride &&
           axis.pad_before == bare.with_same_padding(output, taps).pad_before;
  }
  // Padding at the end that no window reaches makes no difference.
  if (is_valid && input < axis.extent(taps)) return false;
  const WindowAxis implied = is_valid ? bare : bare.with_same_padding(input, taps);
  return implied.pad_before == axis.pad_before && implied.output_size(input, taps) == output;
}

}  // namespace

const Window& window_of(const Node& node) {
  if (node.is<Pool>()) return node.as<Pool>().window;
  return node.is<Conv>() ? node.as<Conv>().window : node.as<ConvTranspose>().window;
}

Shape kernel_of(const Node& node) {
  if (node.is<Pool>()) return node.as<Pool>().kernel;
  return {node.input(1).shape()[1], node.input(1).shape()[2]};
}

std::optional<fb::Padding> padding_of(const Node& node) {
  for (const fb::Padding padding : {fb::Padding::VALID, fb::Padding::SAME}) {
    if (has_padding(node, 0, padding) && has_padding(node, 1, padding)) return padding;
  }
  return std::nullopt;
}

}  // namespace strop::formats::tflite
