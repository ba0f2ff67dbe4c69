#pragma once

#include <optional>

#include "ir/node.h"
#include "ir/ops/resize.h"

namespace strop::formats::tflite {

/// The options of RESIZE_BILINEAR. At most one is set.
struct ResizeMode {
  bool align_corners = false;
  bool half_pixel_centers = false;

  Resize::Axis axis(std::int64_t input_size, std::int64_t output_size) const;
};

/// The mode in which TFLite samples where a `Resize` node does, if there is one.
std::optional<ResizeMode> resize_mode_of(const Node& node);

}  // namespace strop::formats::tflite
