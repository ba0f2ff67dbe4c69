#include "formats/lowering/volumes.h"

#include <algorithm>

#include "ir/ops/movement.h"
#include "support/error.h"

namespace strop::formats {
namespace {

enum VolumeAxis : int { kVolumeBatch, kVolumeDepth, kVolumeHeight, kVolumeWidth };

void require_volume(Term data, Term weights, std::int64_t groups) {
  require(data.rank() == 5 && weights.rank() == 5 && data.elements() > 0 &&
              weights.elements() > 0 && groups > 0 && data.size(-1) % groups == 0 &&
              data.size(-1) / groups == weights.size(-1),
          "the weights {} in {} groups do not fit the input {} (channels last)",
          to_string(weights.shape()), groups, to_string(data.shape()));
}

Term apply_layer(const Op& op, Term images, Term weights, std::optional<Term> bias) {
  return bias ? images.apply(op, {weights, *bias}) : images.apply(op, {weights});
}

// Takes the depth out of the batch axis again.
Term as_volume(Term images, Term data) { return images.unflatten(0, {data.size(0), -1}); }

bool is_pointwise(const WindowAxis& axis, std::int64_t taps) {
  return taps == 1 && axis.stride == 1 && !axis.is_padded();
}

// Gathers along the first axis. Where `source_of(image, i)` gives nothing, the result holds zeros.
template <typename Source>
Term gather_or_zeros(Term parts, std::int64_t images, std::int64_t count, Source source_of) {
  const std::int64_t zeros = parts.size(0);
  Tensor indices({DType::Int32, {images, count}});
  const std::span sources = indices.mutable_values<std::int32_t>();
  for (std::int64_t i = 0; i < std::ssize(sources); ++i) {
    sources[i] = static_cast<std::int32_t>(source_of(i / count, i % count).value_or(zeros));
  }
  if (std::ranges::count(sources, zeros) > 0) {
    Pad one_more = {Shape(parts.rank()), Shape(parts.rank())};
    one_more.after.front() = 1;
    parts = parts.apply(one_more);
  }
  return parts.apply(Gather{0}, {parts.emitter().constant(std::move(indices))});
}

std::int64_t tap_position(const WindowAxis& axis, std::int64_t output, std::int64_t tap) {
  return output * axis.stride + tap * axis.dilation - axis.pad_before;
}

bool lies_in(std::int64_t position, std::int64_t size) { return position >= 0 && position < size; }

}  // namespace

// Each output frame gets an image in which the rows of its kd input frames take turns. A kernel
// that is kd times as high then covers them, and groups and depthwise layers stay what they are.
Term convolve_volume(Conv op, Term data, Term weights, std::optional<Term> bias) {
  require_volume(data, weights, op.groups);
  const WindowAxis depth = op.window[0];
  const WindowAxis height = op.window[1];
  const WindowAxis width = op.window[2];
  const std::int64_t frame_taps = weights.size(kVolumeDepth);
  const std::int64_t row_taps = weights.size(kVolumeHeight);
  const std::int64_t frames = depth.output_size(data.size(kVolumeDepth), frame_taps);
  const std::int64_t rows = height.output_size(data.size(kVolumeHeight), row_taps);

  // The two halves of a factorized convolution need no copy.
  if (is_pointwise(depth, frame_taps)) {
    op.window = {height, width};
    return as_volume(apply_layer(op, data.flatten(0, 1), weights.flatten(1, 2), bias), data);
  }
  if (is_pointwise(height, row_taps) && is_pointwise(width, weights.size(kVolumeWidth))) {
    op.window = {depth, {}};
    return apply_layer(op, data.flatten(2, 3), weights.flatten(2, 3), bias)
        .unflatten(2, {rows, -1});
  }

  // Dilated taps are not evenly spaced among such rows, so each window then gets rows of its own.
  const bool is_dilated = height.dilation > 1 && row_taps > 1;
  const auto source_row = [&](std::int64_t image, std::int64_t i) -> std::optional<std::int64_t> {
    const std::int64_t frame = tap_position(depth, image % frames, i % frame_taps);
    std::int64_t row = i / frame_taps;
    if (is_dilated) row = tap_position(height, row / row_taps, row % row_taps);
    if (!lies_in(frame, data.size(kVolumeDepth)) || !lies_in(row, data.size(kVolumeHeight))) {
      return std::nullopt;
    }
    return (image / frames * data.size(kVolumeDepth) + frame) * data.size(kVolumeHeight) + row;
  };
  const std::int64_t image_rows =
      frame_taps * (is_dilated ? rows * row_taps : data.size(kVolumeHeight));
  const Term images =
      gather_or_zeros(data.flatten(0, 2), data.size(kVolumeBatch) * frames, image_rows, source_row);
  const WindowAxis interleaved = {height.stride * frame_taps, 1, height.pad_before * frame_taps,
                                  height.pad_after * frame_taps};
  op.window = {is_dilated ? WindowAxis{row_taps * frame_taps} : interleaved, width};
  const Term filters = weights.swap_axes(kVolumeDepth, kVolumeHeight).flatten(1, 2);
  return as_volume(apply_layer(op, images, filters, bias), data);
}

// Each output frame gets an image with the channels of the input frame that each tap reads.
Term convolve_volume(ConvTranspose op, Term data, Term weights, std::optional<Term> bias) {
  require_volume(data, weights, op.groups);
  const WindowAxis depth = op.window.front();
  op.window.erase(op.window.begin());
  const std::int64_t taps = weights.size(kVolumeDepth);
  const std::int64_t frames = depth.transposed_output_size(data.size(kVolumeDepth), taps);
  const auto source_frame = [&](std::int64_t image,
                                std::int64_t tap) -> std::optional<std::int64_t> {
    const std::int64_t reach = image % frames + depth.pad_before - tap * depth.dilation;
    if (reach % depth.stride != 0 || !lies_in(reach / depth.stride, data.size(kVolumeDepth))) {
      return std::nullopt;
    }
    return image / frames * data.size(kVolumeDepth) + reach / depth.stride;
  };

  Term images = data.flatten(0, 1);
  if (!is_pointwise(depth, taps)) {
    const Term read = gather_or_zeros(images, data.size(kVolumeBatch) * frames, taps, source_frame);
    images = read.reshape({read.size(0), taps, -1, weights.size(-1)})
                 .swap_axes(1, 2)
                 .reshape({read.size(0), images.size(1), images.size(2), -1});
  }
  const Term filters = weights.move_axis(kVolumeDepth, -2).flatten(-2, -1);
  return as_volume(apply_layer(op, images, filters, bias), data);
}

// A maximum or a mean over a box is one over each of its frames, and then one over those.
Term pool_volume(const Pool& op, Term data) {
  const Pool in_frames = {op.kind, {op.kernel[1], op.kernel[2]}, {op.window[1], op.window[2]}};
  const Pool across_frames = {op.kind, {op.kernel[0], 1}, {op.window[0], {}}};
  const Term frames = as_volume(data.flatten(0, 1).apply(in_frames), data);
  return frames.flatten(2, 3).apply(across_frames).unflatten(2, {frames.size(kVolumeHeight), -1});
}

}  // namespace strop::formats
