#include <algorithm>
#include <cmath>
#include "formats/tflite/read/translations.h"
#include "formats/tflite/resize_mode.h"
#include "ir/ops/movement.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

const Shape& require_image(const Value& data) {
  require(data.rank() == 4 && data.type().elements() > 0, "its input {} is not an image",
          to_string(data.shape()));
  return data.shape();
}

Shape resized_sizes(const Operation& op) {
  const Shape& image = require_image(op.input(0));
  Shape sizes = op.integers(1);
  require(sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0, "it resizes to {}", to_string(sizes));
  validate({DType::Int32, {image[0], sizes[0], sizes[1], image[3]}});
  return sizes;
}

void read_resize_bilinear(const Operation& op) {
  const auto options = op.options<fb::ResizeBilinearOptions>();
  require(!options.align_corners || !options.half_pixel_centers,
          "it has both align_corners and half_pixel_centers");
  const ResizeMode mode = {options.align_corners, options.half_pixel_centers};

  const Shape sizes = resized_sizes(op);
  Value& data = op.input(0);
  const Resize resize = {
      {mode.axis(data.shape()[1], sizes[0]), mode.axis(data.shape()[2], sizes[1])}};
  op.set_output(op.builder.add(resize, {&data}));
}

// In float, as TFLite computes it: double would pick other neighbours at the ties.
Tensor nearest_positions(const fb::ResizeNearestNeighborOptionsT& options, std::int64_t input_size,
                         std::int64_t output_size) {
  const int corner = options.align_corners && output_size > 1 ? 1 : 0;
  const float step =
      static_cast<float>(input_size - corner) / static_cast<float>(output_size - corner);
  Tensor result({DType::Int32, {output_size}});
  const std::span positions = result.mutable_values<std::int32_t>();
  for (std::int64_t i = 0; i < output_size; ++i) {
    const float exact = (static_cast<float>(i) + (options.half_pixel_centers ? 0.5F : 0)) * step;
    const float nearest = options.align_corners ? std::round(exact) : std::floor(exact);
    positions[i] = std::min(static_cast<std::int64_t>(nearest), input_size - 1);
  }
  return result;
}

// With 16 fractional bits, as LiteRT's kernel for bytes computes it when no option is set.
Tensor nearest_positions_in_fixed_point(std::int64_t input_size, std::int64_t output_size) {
  constexpr int kFractionBits = 16;
  const std::int64_t step = (input_size << kFractionBits) / output_size + 1;
  Tensor result({DType::Int32, {output_size}});
  const std::span positions = result.mutable_values<std::int32_t>();
  for (std::int64_t i = 0; i < output_size; ++i) {
    positions[i] = std::min((i * step) >> kFractionBits, input_size - 1);
  }
  return result;
}

void read_resize_nearest(const Operation& op) {
  const auto options = op.options<fb::ResizeNearestNeighborOptions>();
  const Shape sizes = resized_sizes(op);
  // The runtimes disagree on int8, where TFLite Micro decides. Only LiteRT runs uint8.
  const bool in_fixed_point =
      op.is_uint8(0) && !options.align_corners && !options.half_pixel_centers;
  Value* data = &op.input(0);
  for (const int axis : {1, 2}) {
    const std::int64_t from = data->shape()[axis];
    const std::int64_t to = sizes[axis - 1];
    Value& positions =
        op.builder.constant(in_fixed_point ? nearest_positions_in_fixed_point(from, to)
                                           : nearest_positions(options, from, to));
    data = &op.builder.add(Gather{axis}, {data, &positions});
  }
  op.set_output(*data);
}

Value& shuffle(const Operation& op, Value& data, Shape split, Axes permutation, Shape merged) {
  Value& blocks = op.builder.reshape(data, std::move(split));
  return op.builder.reshape(op.builder.transpose(blocks, std::move(permutation)),
                            std::move(merged));
}

std::int64_t checked_block(std::int64_t size) {
  constexpr std::int64_t kLargestBlock = 1 << 14;
  require(size > 0 && size <= kLargestBlock, "its block size {} is out of range", size);
  return size;
}

void read_space_to_depth(const Operation& op) {
  const std::int64_t block = checked_block(op.options<fb::SpaceToDepthOptions>().block_size);
  const Shape& image = require_image(op.input(0));
  const std::int64_t height = image[1] / block;
  const std::int64_t width = image[2] / block;
  op.set_output(shuffle(op, op.input(0), {image[0] * height, block, width, block * image[3]},
                        {0, 2, 1, 3}, {image[0], height, width, block * block * image[3]}));
}

void read_depth_to_space(const Operation& op) {
  const std::int64_t block = checked_block(op.options<fb::DepthToSpaceOptions>().block_size);
  const Shape& image = require_image(op.input(0));
  const std::int64_t depth = image[3] / (block * block);
  op.set_output(shuffle(op, op.input(0), {image[0] * image[1], image[2], block, block * depth},
                        {0, 2, 1, 3}, {image[0], image[1] * block, image[2] * block, depth}));
}

/// The operands of SPACE_TO_BATCH_ND or its inverse. A sequence counts as an image of width 1.
struct BatchBlocks {
  explicit BatchBlocks(const Operation& op)
      : image(&op.input(0)), sizes(op.integers(1)), margins(op.integers(2)) {
    is_sequence = image->rank() == 3;
    if (is_sequence) {
      const Shape& shape = image->shape();
      image = &op.builder.reshape(*image, {shape[0], shape[1], 1, shape[2]});
      sizes.push_back(1);
      margins.insert(margins.end(), {0, 0});
    }
    require_image(*image);
    require(sizes.size() == 2 && margins.size() == 4, "its blocks do not fit its input");
    for (const std::int64_t size : sizes) checked_block(size);
  }

  void set_output(const Operation& op, Value& result) const {
    Shape shape = result.shape();
    if (is_sequence) shape.erase(shape.begin() + 2);
    op.set_output(op.builder.reshape(result, shape));
  }

  Value* image;
  Shape sizes;
  Shape margins;  ///< Top, bottom, left, right.
  bool is_sequence;
};

void read_space_to_batch(const Operation& op) {
  const BatchBlocks blocks(op);
  const Shape& margins = blocks.margins;
  const Pad pad = {{0, margins[0], margins[2], 0}, {0, margins[1], margins[3], 0}};
  Value& padded = op.builder.add(pad, {blocks.image});
  const Shape& image = padded.shape();
  const Shape& block = blocks.sizes;
  const std::int64_t height = image[1] / block[0];
  const std::int64_t width = image[2] / block[1];
  blocks.set_output(
      op, shuffle(op, padded, {image[0], height, block[0], width, block[1], image[3]},
                  {2, 4, 0, 1, 3, 5}, {block[0] * block[1] * image[0], height, width, image[3]}));
}

void read_batch_to_space(const Operation& op) {
  const BatchBlocks blocks(op);
  const Shape& image = blocks.image->shape();
  const Shape& block = blocks.sizes;
  const std::int64_t batch = image[0] / (block[0] * block[1]);
  Value& whole =
      shuffle(op, *blocks.image, {block[0], block[1], batch, image[1], image[2], image[3]},
              {2, 3, 0, 4, 1, 5}, {batch, image[1] * block[0], image[2] * block[1], image[3]});
  Slice crop = Slice::whole(whole.shape());
  for (const int i : {0, 1}) {
    crop.ranges[i + 1].start = blocks.margins[2 * i];
    crop.ranges[i + 1].size -= blocks.margins[2 * i] + blocks.margins[2 * i + 1];
  }
  blocks.set_output(op, op.builder.add(crop, {&whole}));
}

}  // namespace

Translations spatial_translations() {
  return {
      {"BATCH_TO_SPACE_ND", read_batch_to_space}, {"DEPTH_TO_SPACE", read_depth_to_space},
      {"RESIZE_BILINEAR", read_resize_bilinear},  {"RESIZE_NEAREST_NEIGHBOR", read_resize_nearest},
      {"SPACE_TO_BATCH_ND", read_space_to_batch}, {"SPACE_TO_DEPTH", read_space_to_depth},
  };
}

}  // namespace strop::formats::tflite
