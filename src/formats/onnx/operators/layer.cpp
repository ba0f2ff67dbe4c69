#include "formats/lowering/indexing.h"
#include "formats/lowering/products.h"
#include "formats/lowering/spatial.h"
#include "formats/onnx/operators/operators.h"
#include "ir/limits.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace strop::formats::onnx {
namespace {

enum class AutoPad { Explicit, Valid, SameUpper, SameLower };

AutoPad auto_pad_of(Call& call) {
  const std::string name = call.text("auto_pad", "NOTSET");
  if (name == "VALID") return AutoPad::Valid;
  if (name == "SAME_UPPER") return AutoPad::SameUpper;
  if (name == "SAME_LOWER") return AutoPad::SameLower;
  if (!name.empty()) call.expect("auto_pad", "NOTSET");
  return AutoPad::Explicit;
}

bool keeps_size(AutoPad mode) { return mode == AutoPad::SameUpper || mode == AutoPad::SameLower; }

Shape per_axis(Call& call, std::string_view name, size_t count, std::int64_t fallback) {
  Shape values = call.integers(name, Shape(count, fallback));
  require(values.size() == count, "its {} {} should have {} elements", name, to_string(values),
          count);
  for (const std::int64_t value : values) {
    require(value >= 0 && value <= limits::kMaxWindowValue,
            "its {} are {}; the limit for each is {}. Export it with positive ones below that",
            name, to_string(values), with_commas(limits::kMaxWindowValue));
  }
  return values;
}

Window explicit_window(Call& call, size_t count) {
  const Shape strides = per_axis(call, "strides", count, 1);
  const Shape dilations = per_axis(call, "dilations", count, 1);
  const Shape pads = per_axis(call, "pads", 2 * count, 0);
  if (auto_pad_of(call) == AutoPad::Valid && pads != Shape(2 * count)) {
    refuse("it has both auto_pad and pads");
  }
  Window window;
  for (size_t i = 0; i < count; ++i) {
    window.push_back({strides[i], dilations[i], pads[i], pads[i + count]});
  }
  return window;
}

Window window_of(Call& call, Term data, const Shape& kernel) {
  const AutoPad mode = auto_pad_of(call);
  Window window = explicit_window(call, kernel.size());
  for (int i = 0; i < std::ssize(window) && keeps_size(mode); ++i) {
    window[i] = window[i].with_same_padding(data.size(i + 2), kernel[i]);
    if (mode == AutoPad::SameLower) std::swap(window[i].pad_before, window[i].pad_after);
  }
  return window;
}

Shape kernel_of(Call& call, Term weights) {
  require_spatial_axes(weights.rank() - 2);
  Shape kernel(weights.shape().begin() + 2, weights.shape().end());
  require(call.integers("kernel_shape", kernel) == kernel, "its kernel_shape is not that of {}",
          to_string(weights.shape()));
  return kernel;
}

Term convolution(Call& call) {
  return convolve_as_told(call, call.input(0), call.input(1), call.optional_input(2));
}

Term transposed_convolution(Call& call) {
  const Term x = call.input(0);
  const Term weights = call.input(1);
  const Shape kernel = kernel_of(call, weights);
  const AutoPad mode = auto_pad_of(call);
  const Shape extra = per_axis(call, "output_padding", kernel.size(), 0);
  const Shape wanted = per_axis(call, "output_shape", kernel.size(), 0);

  Window window = explicit_window(call, kernel.size());
  for (int i = 0; i < std::ssize(window); ++i) {
    WindowAxis& axis = window[i];
    if (call.has("output_shape") || keeps_size(mode)) {
      const std::int64_t size = call.has("output_shape") ? wanted[i] : x.size(i + 2) * axis.stride;
      const WindowAxis unpadded = {axis.stride, axis.dilation};
      const std::int64_t excess =
          unpadded.transposed_output_size(x.size(i + 2), kernel[i]) + extra[i] - size;
      // An odd element is cropped at the end for SAME_UPPER, and otherwise at the start.
      axis.pad_before =
          std::max<std::int64_t>(excess + (mode == AutoPad::SameUpper ? 0 : 1), 0) / 2;
      axis.pad_after = excess - axis.pad_before;
    }
    axis.pad_after -= extra[i];
  }
  return convolve_transposed(x, weights, call.optional_input(2), window, call.integer("group", 1));
}

// As onnxruntime pads a pool: where the stride is longer than the kernel, the padding crops.
Window pool_window(Call& call, Term data, const Shape& kernel) {
  const AutoPad mode = auto_pad_of(call);
  Window window = explicit_window(call, kernel.size());
  for (int i = 0; i < std::ssize(window) && keeps_size(mode); ++i) {
    WindowAxis& axis = window[i];
    const std::int64_t size = data.size(i + 2);
    axis.with_same_padding(size, kernel[i]);  // Checks the attributes' ranges.
    if (axis.extent(kernel[i]) != kernel[i]) {
      refuse(
          "onnxruntime and ONNX's own tests disagree on SAME padding with dilations. Give it pads "
          "instead of auto_pad");
    }
    const std::int64_t total = round_up(size, axis.stride) - axis.stride + kernel[i] - size;
    axis.pad_before = (total + (mode == AutoPad::SameLower ? 1 : 0)) / 2;
    axis.pad_after = total - axis.pad_before;
  }
  return window;
}

// Adding up overlapping blocks is a transposed convolution in which each channel has one tap.
Term columns_to_image(Call& call) {
  const Term columns = call.input(0);
  const Shape image = call.known_integers(1, "image_shape");
  const Shape block = call.known_integers(2, "block_shape");
  require_spatial_axes(std::ssize(block));
  const std::int64_t taps = element_count(block);
  require(image.size() == block.size() && columns.rank() == 3 && taps > 0 &&
              columns.size(1) % taps == 0,
          "blocks of {} do not fit the input {} and the image {}", to_string(block),
          to_string(columns.shape()), to_string(image));

  Window window = explicit_window(call, block.size());
  Shape blocks = {columns.size(0) * columns.size(1) / taps, taps};
  for (size_t i = 0; i < block.size(); ++i) {
    validate({columns.dtype(), {image[i]}});
    blocks.push_back(window[i].output_size(image[i], block[i]));
    const WindowAxis uncropped = {window[i].stride, window[i].dilation};
    window[i].pad_after =
        uncropped.transposed_output_size(blocks.back(), block[i]) - window[i].pad_before - image[i];
  }
  const Term identity = one_hot(counting_to(call.emitter(), taps), 1, taps).cast(columns.dtype());
  const Term weights = identity.unflatten(1, block).unsqueeze(1);
  const Term planes =
      convolve_transposed(columns.reshape(blocks), weights, std::nullopt, window, 1);
  return planes.squeeze({1}).unflatten(0, {columns.size(0), -1});
}

Terms causal_convolution(Call& call) {
  const Term x = call.input(0);
  const Term weights = call.input(1);
  WindowAxis axis = {.dilation = call.integer("dilation", 1)};
  axis.with_same_padding(1, weights.size(2));  // Checks the attribute's range.
  const std::int64_t history = axis.extent(weights.size(2)) - 1;
  const Term past =
      call.has_input(3) ? call.input(3) : x.scalar(0).broadcast({x.size(0), x.size(1), history});
  require(past.size(2) == history, "its past_state should hold {} steps", history);
  const Term all = concat({past, x}, 2);
  const Term state = all.slice(2, x.size(2), history);
  const std::optional<Term> bias = call.optional_input(2);

  const std::string activation = call.text("activation", "none");
  const bool is_gated = activation == "silu" || activation == "swish";
  if (!is_gated) call.expect("activation", "none");
  if (x.size(2) == 0) return {x, state};
  const Term sums = convolve(all, weights, bias, {axis}, x.size(1));
  return {is_gated ? sums.apply(Unary::Kind::Silu) : sums, state};
}

Term multiply(Call& call) { return matmul(call.input(0), call.input(1)); }
Term sum_of_products(Call& call) { return einsum(call.text("equation"), call.inputs()); }

constexpr auto kLayerOperators = std::to_array<OnnxOperator>({
    {"CausalConvWithState", causal_convolution},
    {"Col2Im", columns_to_image},
    {"Conv", convolution},
    {"ConvTranspose", transposed_convolution},
    {"Einsum", sum_of_products},
    {"Gemm", gemm},
    {"MatMul", multiply},
});

}  // namespace

Term convolve_as_told(Call& call, Term data, Term weights, std::optional<Term> bias) {
  const Window window = window_of(call, data, kernel_of(call, weights));
  return convolve(data, weights, bias, window, call.integer("group", 1));
}

Pool pool_as_told(Call& call, Term data, Pool::Kind kind) {
  const Shape kernel = call.integers("kernel_shape");
  require_spatial_axes(std::ssize(kernel));
  return {kind, kernel, pool_window(call, data, kernel)};
}

Term gemm(Call& call) {
  const Term a = call.flag("transA") ? call.input(0).swap_axes(-2, -1) : call.input(0);
  const Term b = call.flag("transB") ? call.input(1) : call.input(1).swap_axes(-2, -1);
  const float beta = call.real("beta", 1);
  const std::optional<Term> c = call.optional_input(2);
  return linear(a, b * call.real("alpha", 1),
                c && beta != 0 ? std::optional(*c * beta) : std::nullopt);
}

OnnxFamily layer_operators() { return kLayerOperators; }

}  // namespace strop::formats::onnx
