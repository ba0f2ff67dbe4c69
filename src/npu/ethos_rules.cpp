// What Vela 5 places on each Ethos-U. The tests hold these rules against the real compiler.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "formats/tflite/narrow_arg_reduce.h"
#include "formats/tflite/padding.h"
#include "formats/tflite/resize_mode.h"
#include "ir/ops/front_end.h"
#include "ir/ops/movement.h"
#include "npu/rules.h"
#include "support/error.h"

namespace strop::npu {
namespace ethos {
namespace {

namespace tflite = formats::tflite;

constexpr std::int64_t kMaxHardwareStride = 3;
constexpr std::int64_t kMaxAxis = 1 << 16;

std::int64_t longest_stride(const Node& node) {
  const Window& window = tflite::window_of(node);
  return std::max(window[0].stride, window[1].stride);
}

bool is_unpadded(const Node& node) {
  return tflite::padding_of(node) == tflite::fb::Padding::VALID;
}

Objection check_types(std::string_view builtin, const Node& node) {
  constexpr std::array<std::string_view, 7> kNeedNoScales = {
      "ADD", "ARG_MAX", "MIRROR_PAD", "MUL", "RESHAPE", "SUB", "TRANSPOSE"};
  const bool needs_no_scales = std::ranges::count(kNeedNoScales, builtin) > 0;
  const TensorType& input = node.input(0).type();
  const TensorType& output = node.output().type();
  if (input.dtype == DType::Bool || input.dtype == DType::Int64) {
    return fmt::format("the NPU has no {} tensors", name_of(input.dtype));
  }
  if (output.rank() == 0) return "its result is a scalar";
  if (needs_no_scales || (input.is_quantized() && output.is_quantized())) return std::nullopt;
  return "its tensors have no scales";
}

Objection weight_limits(const Node& node) {
  constexpr std::int64_t kMaxWeightSum = 127 * 65536;
  if (Objection objection = needs_constant_parameters(node)) return objection;
  const std::span<const std::int8_t> weights = node.input(1).constant()->values<std::int8_t>();
  const size_t filter_size = weights.size() / node.input(1).shape()[0];
  std::int64_t sum = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    sum = (i % filter_size == 0 ? 0 : sum) + std::abs(weights[i]);
    if (sum > kMaxWeightSum)
      return fmt::format("a filter's weights add up to over {}", kMaxWeightSum);
  }
  return std::nullopt;
}

Objection stride_limits(const Node& node) {
  const Window& window = tflite::window_of(node);
  const bool is_plain = is_unpadded(node) && window[0].dilation == 1 && window[1].dilation == 1;
  if (is_plain || longest_stride(node) <= kMaxHardwareStride) return std::nullopt;
  return fmt::format("a stride above {} rules out padding and dilation", kMaxHardwareStride);
}

Objection conv_limits(const Node& node) {
  if (Objection objection = weight_limits(node)) return objection;
  return stride_limits(node);
}

Objection depthwise_limits(const Node& node) {
  if (Objection objection = weight_limits(node)) return objection;
  if (longest_stride(node) <= kMaxHardwareStride) return std::nullopt;
  return fmt::format("its stride is above {}", kMaxHardwareStride);
}

Objection fully_connected_limits(const Node& node) {
  const Value* bias = node.optional_input(2);
  if (bias != nullptr && bias->constant() == nullptr) return "its bias arrives at run time";
  return node.input(1).constant() != nullptr ? weight_limits(node) : std::nullopt;
}

Objection matmul_limits(const Node& node) {
  if (node.input(0).dtype() != DType::Int8) return "it is not int8";
  if (std::max(node.input(0).shape().back(), node.output().shape().back()) <= kMaxAxis) {
    return std::nullopt;
  }
  return fmt::format("a side of its matrices is above {}", kMaxAxis);
}

Objection kernel_limits(const Node& node) {
  constexpr std::int64_t kMaxHeight = 256;
  const Shape kernel = tflite::kernel_of(node);
  if (kernel[0] > kMaxHeight || element_count(kernel) > kMaxAxis) {
    return fmt::format("its kernel is higher than {} or has over {} taps", kMaxHeight, kMaxAxis);
  }
  return std::nullopt;
}

Objection max_pool_limits(const Node& node) {
  if (Objection objection = kernel_limits(node)) return objection;
  return stride_limits(node);
}

Objection padded_kernel_limits(const Node& node) {
  constexpr std::int64_t kMaxPaddedKernel = 8;
  if (!is_unpadded(node) && std::ranges::max(tflite::kernel_of(node)) > kMaxPaddedKernel) {
    return fmt::format("it is padded, and its kernel is above {}", kMaxPaddedKernel);
  }
  return std::nullopt;
}

Objection average_pool_limits(const Node& node) {
  if (Objection objection = padded_kernel_limits(node)) return objection;
  return max_pool_limits(node);
}

Objection mean_limits(const Node& node) {
  constexpr std::int64_t kMaxReducedAxis = 4096;
  const Axes& axes = node.as<Reduce>().axes;
  const Shape& shape = node.input(0).shape();
  const int rank = node.input(0).rank();
  if (rank == 4 && shape[0] != 1) return "its batch is above 1";
  if (std::ranges::max(permute(shape, axes)) > kMaxReducedAxis) {
    return fmt::format("it averages over an axis longer than {}", kMaxReducedAxis);
  }
  const bool is_full_image = rank >= 3 && std::count(shape.end() - 3, shape.end(), 1) == 0;
  if (is_full_image && axes.back() == rank - 1) {
    return "it averages over the channels of an image that is more than one row or column";
  }
  return std::nullopt;
}

Objection softmax_limits(const Node& node) {
  const TensorType& type = node.output().type();
  const std::int64_t batch = type.rank() == 4 ? type.shape[0] : 1;
  if (type.elements() <= kMaxAxis * batch * type.shape.back()) return std::nullopt;
  return fmt::format("it has over {} rows", kMaxAxis);
}

Objection arg_max_limits(const Node& node) {
  constexpr std::int64_t kMaxDepth = 127;
  const Value& input = node.input(0);
  const bool is_last_axis = node.as<tflite::NarrowArgReduce>().search.axis == input.rank() - 1;
  if (is_last_axis && input.shape().back() <= kMaxDepth) return std::nullopt;
  return fmt::format("the NPU searches only the last axis, and only up to {} elements", kMaxDepth);
}

Objection strided_slice_limits(const Node& node) {
  const std::vector<Slice::Range>& ranges = node.as<Slice>().ranges;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if (ranges[axis].size <= 1 || ranges[axis].step == 1) continue;
    const size_t from_last = ranges.size() - 1 - axis;
    if (ranges[axis].step < 0) return "it steps backwards";
    if (from_last != 1 && from_last != 2) return "it skips along the batch or the channels";
  }
  return std::nullopt;
}

Objection resize_limits(const Node& node) {
  const Shape& from = node.input(0).shape();
  const Shape& to = node.output().shape();
  if (from == to || from[1] * from[2] == 1) return std::nullopt;
  const tflite::ResizeMode mode = *tflite::resize_mode_of(node);
  const std::int64_t corner = mode.align_corners ? 1 : 0;
  const auto scales_by = [&](size_t axis, std::int64_t factor) {
    return to[axis] - corner == (from[axis] - corner) * factor;
  };
  if (mode.half_pixel_centers) {
    if (scales_by(1, 2) && scales_by(2, 2)) return std::nullopt;
    return "with half-pixel centres, the NPU only doubles both sizes";
  }
  for (const std::int64_t factor : {2, 4, 8}) {
    if ((to[1] * from[1] == 1 || scales_by(1, factor)) &&
        (to[2] * from[2] == 1 || scales_by(2, factor))) {
      return std::nullopt;
    }
  }
  return "the NPU scales only by 2, 4 or 8";
}

constexpr auto kU55Capabilities = std::to_array<Capability>({
    {"ARG_MAX", arg_max_limits},
    {"AVERAGE_POOL_2D", average_pool_limits},
    {"BATCH_MATMUL", matmul_limits},
    {"CONV_2D", conv_limits},
    {"DEPTHWISE_CONV_2D", depthwise_limits},
    {"ELU"},
    {"FULLY_CONNECTED", fully_connected_limits},
    {"GELU"},
    {"MAX_POOL_2D", max_pool_limits},
    {"MEAN", mean_limits},
    {"QUANTIZE"},
    {"RESIZE_BILINEAR", resize_limits},
    {"SOFTMAX", softmax_limits},
    {"SQUARED_DIFFERENCE"},
    {"STRIDED_SLICE", strided_slice_limits},
    {"TRANSPOSE_CONV", weight_limits},
});

Objection check_u85_types(std::string_view builtin, const Node& node) {
  constexpr std::array<std::string_view, 8> kOnlyMove = {
      "CONCATENATION", "GATHER", "MIRROR_PAD", "PAD", "PADV2", "RESHAPE", "SLICE", "TRANSPOSE"};
  constexpr std::array<std::string_view, 7> kNeedNoScales = {
      "ARG_MAX", "GATHER", "MIRROR_PAD", "PAD", "PADV2", "SELECT_V2", "TRANSPOSE"};
  const auto lacks_scales = [](const Value& value) {
    return !value.type().is_quantized() && value.dtype() != DType::Bool &&
           size_of(value.dtype()) < 4;
  };
  const Value& data = node.input(builtin == "SELECT_V2" ? 1 : 0);
  if (node.output().rank() == 0) return "its result is a scalar";
  if (data.dtype() == DType::Int64 && std::ranges::count(kOnlyMove, builtin) == 0) {
    return "it computes on int64, at which Vela may crash. Cast to int32 in the model";
  }
  const bool needs_scales = std::ranges::count(kNeedNoScales, builtin) == 0;
  if (needs_scales && (lacks_scales(data) || lacks_scales(node.output()))) {
    return "its tensors have no scales";
  }
  return std::nullopt;
}

Objection u85_average_pool_limits(const Node& node) {
  if (Objection objection = padded_kernel_limits(node)) return objection;
  return kernel_limits(node);
}

// The casts that stand for a stage, or lead to one, have a uint32 on one side in the file.
Objection unsigned_cast_limits(const Node& node) {
  const auto is_unsigned = [](const Node* reader) { return reader->is<CastUnsigned>(); };
  const bool gives_unsigned = node.output(0).dtype() == DType::Int64 &&
                              std::ranges::any_of(node.output(0).consumers(), is_unsigned);
  if (is_front_end_stage(node) || gives_unsigned) return "the NPU has no uint32";
  return std::nullopt;
}

Objection gather_limits(const Node& node) {
  if (node.as<Gather>().axis == 0) return std::nullopt;
  return "the NPU gathers only along the first axis";
}

Objection u85_resize_limits(const Node& node) {
  constexpr std::int64_t kMaxFactor = 1024;
  const Shape& from = node.input(0).shape();
  const Shape& to = node.output().shape();
  if (from[1] * from[2] == 1) return std::nullopt;
  const bool aligns_corners = tflite::resize_mode_of(node)->align_corners;
  const std::int64_t most = aligns_corners ? 2 * kMaxFactor : kMaxFactor;
  for (const size_t axis : {1, 2}) {
    const std::int64_t corner = aligns_corners && from[axis] > 1 ? 1 : 0;
    const auto [factor, rest] = std::div(to[axis] - corner, from[axis] - corner);
    if (rest != 0 || factor > most || !std::has_single_bit(static_cast<std::uint64_t>(factor))) {
      return fmt::format("the NPU enlarges only by powers of two, up to {}", most);
    }
  }
  return std::nullopt;
}

constexpr auto kU85Capabilities = std::to_array<Capability>({
    {"ARG_MAX"},
    {"AVERAGE_POOL_2D", u85_average_pool_limits},
    {"CAST", unsigned_cast_limits},
    {"CONV_2D", weight_limits},
    {"DEPTHWISE_CONV_2D", weight_limits},
    {"DIV"},
    {"ELU"},
    {"EQUAL"},
    {"FULLY_CONNECTED", fully_connected_limits},
    {"GATHER", gather_limits},
    {"GELU"},
    {"GREATER"},
    {"GREATER_EQUAL"},
    {"LESS"},
    {"LESS_EQUAL"},
    {"LOGICAL_AND"},
    {"LOGICAL_NOT"},
    {"LOGICAL_OR"},
    {"MAX_POOL_2D", kernel_limits},
    {"MEAN", mean_limits},
    {"NEG"},
    {"NOT_EQUAL"},
    {"QUANTIZE"},
    {"RESIZE_BILINEAR", u85_resize_limits},
    {"SELECT_V2"},
    {"SOFTMAX", softmax_limits},
    {"SQUARED_DIFFERENCE"},
    {"STRIDED_SLICE", strided_slice_limits},
    {"TRANSPOSE_CONV", weight_limits},
});

}  // namespace
}  // namespace ethos

Rules ethos_u55_rules() {
  using enum Unary::Kind;
  // The NPU does a transposed convolution by inserting zeros, and only up to a stride of 2, while
  // ordinary convolutions take any. Vela stops with an error on resizing a batch.
  return {.dialect = {.keeps_transposed = [](const Node&) { return false; },
                      .max_padded_stride = ethos::kMaxHardwareStride,
                      .int8_functions = {Exp, Gelu, GeluTanh, Log, Rsqrt},
                      .composes_functions = true,
                      .resizes_batches = false},
          .splits_groups = [](const Node& conv) { return conv.is<Conv>() && !is_depthwise(conv); },
          .check_types = ethos::check_types,
          .capabilities = ethos::kU55Capabilities};
}

Rules ethos_u85_rules() {
  Rules rules = ethos_u55_rules();
  rules.dialect.max_padded_stride = formats::tflite::Dialect().max_padded_stride;
  rules.check_types = ethos::check_u85_types;
  rules.capabilities = ethos::kU85Capabilities;
  rules.holds_variables = true;
  return rules;
}

}  // namespace strop::npu
