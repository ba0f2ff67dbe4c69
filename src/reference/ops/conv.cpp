#include "ir/ops/conv.h"

#include "reference/ops/image.h"
#include "reference/ops/layer.h"

namespace strop::reference {
namespace {

struct Convolution {
  Convolution(const Node& node, const Window& window, std::int64_t group_count)
      : input(node.input(0).shape()),
        filter(node.input(1).shape()),
        output(node.output().shape()),
        down(vertical(window)),
        across(window.back()),
        groups(group_count) {}

  // Adds what `pixels` neighbouring input pixels and as many taps give to one output pixel.
  template <typename Element, typename Sum>
  void add_taps(const Element* data, const Element* weights, Sum* sums, std::int64_t pixels) const {
    const std::int64_t filters_per_group = output.channels / groups;
    const std::int64_t filter_size = filter.offset(1, 0, 0);
    for (std::int64_t group = 0; group < groups; ++group) {
      for (std::int64_t c = group * filters_per_group; c < (group + 1) * filters_per_group; ++c) {
        sums[c] += dot<Sum>(data + group * filter.channels, weights + c * filter_size,
                            pixels * filter.channels);
      }
    }
  }

  template <typename Element, typename Sum>
  void gather(const Element* data, const Element* weights, Sum* sums) const {
    const bool rows_are_contiguous = groups == 1 && across.dilation == 1;
    output.for_each_pixel([&](std::int64_t n, std::int64_t y, std::int64_t x) {
      const Taps rows(down, y, filter.height, input.height);
      const Taps columns(across, x, filter.width, input.width);
      const std::int64_t run = rows_are_contiguous ? columns.count() : 1;
      for (std::int64_t row = rows.first; row < rows.last; ++row) {
        for (std::int64_t column = columns.first; column < columns.last; column += run) {
          add_taps(data + input.offset(n, rows.position(row), columns.position(column)),
                   weights + filter.offset(0, row, column), sums + output.offset(n, y, x), run);
        }
      }
    });
  }

  template <typename Element, typename Sum>
  void scatter(const Element* data, const Element* weights, Sum* sums) const {
    input.for_each_pixel([&](std::int64_t n, std::int64_t y, std::int64_t x) {
      const Taps rows(down, y, filter.height, output.height);
      const Taps columns(across, x, filter.width, output.width);
      for (std::int64_t row = rows.first; row < rows.last; ++row) {
        for (std::int64_t column = columns.first; column < columns.last; ++column) {
          add_taps(data + input.offset(n, y, x), weights + filter.offset(0, row, column),
                   sums + output.offset(n, rows.position(row), columns.position(column)), 1);
        }
      }
    });
  }

  Image input;
  Image filter;
  Image output;
  WindowAxis down;
  WindowAxis across;
  std::int64_t groups;
};

}  // namespace

Kernel prepare_conv(const Node& node) {
  const auto& op = node.as<Conv>();
  const Convolution convolution(node, op.window, op.groups);
  return prepare_layer(node, op.activation, 0,
                       Products([=](auto*... operands) { convolution.gather(operands...); }));
}

Kernel prepare_conv_transpose(const Node& node) {
  const auto& op = node.as<ConvTranspose>();
  const Convolution convolution(node, op.window, op.groups);
  return prepare_layer(node, op.activation, 0,
                       Products([=](auto*... operands) { convolution.scatter(operands...); }));
}

}  // namespace strop::reference
