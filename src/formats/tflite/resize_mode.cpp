#include "formats/tflite/resize_mode.h"

#include <cmath>

namespace strop::formats::tflite {

Resize::Axis ResizeMode::axis(std::int64_t input_size, std::int64_t output_size) const {
  if (align_corners) return Resize::Axis::align_corners(input_size, output_size);
  if (half_pixel_centers) return Resize::Axis::half_pixel(input_size, output_size);
  return Resize::Axis::asymmetric(input_size, output_size);
}

std::optional<ResizeMode> resize_mode_of(const Node& node) {
  const auto samples_alike = [&](const ResizeMode& mode, size_t index) {
    constexpr double kRounding = 1e-9;
    const Resize::Axis& ours = node.as<Resize>().axes[index];
    const std::int64_t input_size = node.input(0).shape()[index + 1];
    const Resize::Axis theirs = mode.axis(input_size, ours.size);
    return input_size == 1 || (std::abs(ours.step - theirs.step) < kRounding &&
                               std::abs(ours.offset - theirs.offset) < kRounding);
  };
  for (const ResizeMode mode :
       {ResizeMode{}, {.align_corners = true}, {.half_pixel_centers = true}}) {
    if (samples_alike(mode, 0) && samples_alike(mode, 1)) return mode;
  }
  return std::nullopt;
}

}  // namespace strop::formats::tflite
