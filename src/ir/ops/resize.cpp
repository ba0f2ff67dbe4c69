#include "ir/ops/resize.h"

#include <cmath>

#include "support/error.h"

namespace strop {

Resize::Axis Resize::Axis::half_pixel(std::int64_t input_size, std::int64_t output_size) {
  const double step = asymmetric(input_size, output_size).step;
  return {output_size, step, (step - 1) / 2};
}

Resize::Axis Resize::Axis::align_corners(std::int64_t input_size, std::int64_t output_size) {
  return {output_size, output_size > 1 ? asymmetric(input_size - 1, output_size - 1).step : 0};
}

Resize::Axis Resize::Axis::asymmetric(std::int64_t input_size, std::int64_t output_size) {
  require(output_size > 0, "it resizes to {} elements", output_size);
  return {output_size, static_cast<double>(input_size) / static_cast<double>(output_size)};
}

TensorType Resize::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  const Shape& shape = inputs[0].shape;
  require(shape.size() == 4 && inputs[0].elements() > 0, "its input {} is not an image",
          to_string(shape));
  for (const Axis& axis : axes) {
    require(axis.size > 0 && std::isfinite(axis.step) && std::isfinite(axis.offset),
            "its size or scale is out of range");
  }
  return inputs[0].with_shape({shape[0], axes[0].size, axes[1].size, shape[3]});
}

std::string Resize::attributes() const {
  return fmt::format("step {:g}x{:g} offset {:g}x{:g}", axes[0].step, axes[1].step, axes[0].offset,
                     axes[1].offset);
}

}  // namespace strop
