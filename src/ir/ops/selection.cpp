#include "ir/ops/selection.h"

#include <algorithm>

#include "support/error.h"

namespace strop {
namespace {

std::string threshold_text(const Threshold& threshold) {
  return fmt::format("{} {:g}", threshold.is_inclusive ? ">=" : ">", threshold.value);
}

std::string suppression_text(const Suppression& suppression) {
  return fmt::format("score {}, overlap {}, keeps {}", threshold_text(suppression.score),
                     threshold_text(suppression.overlap), suppression.most_kept);
}

void check_suppression(const Suppression& suppression, TensorTypes inputs) {
  require(!std::isnan(suppression.score.value) && !std::isnan(suppression.overlap.value),
          "one of its thresholds is NaN");
  require(suppression.most_kept >= 0, "it is to keep {} boxes", suppression.most_kept);
  for (const TensorType& input : inputs) {
    require(input.is_float32() || (input.is_quantized() && !input.quantization->is_per_channel()),
            "it takes floats, or integers with one scale, and not {}", to_string(input));
  }
}

}  // namespace

TensorType TopK::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_axes({axis}, inputs[0].rank());
  require(!inputs[0].is_quantized() || !inputs[0].quantization->is_per_channel(),
          "it does not take per-channel scales");
  Shape shape = inputs[0].shape;
  require(count >= 0 && count <= shape[axis], "it asks for {} of {} elements", count, shape[axis]);
  shape[axis] = count;
  return {DType::Int64, shape};
}

std::string TopK::attributes() const {
  return fmt::format("{} {}, axis {}", count, order == Order::Descending ? "greatest" : "least",
                     axis);
}

TensorType NonMaxSuppression::infer(TensorTypes inputs) const {
  require_inputs(inputs, 2, 2);
  check_suppression(suppression, inputs);
  const Shape& boxes = inputs[0].shape;
  const Shape& scores = inputs[1].shape;
  require(scores.size() == 3 && boxes == Shape{scores[0], scores[2], 4},
          "the boxes {} do not go with the scores {}", to_string(boxes), to_string(scores));
  const std::int64_t rows = scores[0] * scores[1] * std::min(suppression.most_kept, scores[2]);
  return {DType::Int64, {rows, kColumns}};
}

std::string NonMaxSuppression::attributes() const { return suppression_text(suppression); }

std::vector<TensorType> Detect::infer(TensorTypes inputs) const {
  require_inputs(inputs, 3, 3);
  check_suppression(suppression, inputs);
  const Shape& boxes = inputs[0].shape;
  const Shape& scores = inputs[1].shape;
  require(boxes.size() == 3 && boxes[0] == 1 && boxes[1] > 0 && boxes[2] >= 4,
          "its boxes are {}, and must be [1,N,4]", to_string(boxes));
  require(scores.size() == 3 && scores[0] == 1 && scores[1] == boxes[1] &&
              scores[2] > (has_background ? 1 : 0),
          "the boxes {} do not go with the scores {}", to_string(boxes), to_string(scores));
  require(inputs[2].shape == Shape{boxes[1], 4}, "the boxes {} do not go with the anchors {}",
          to_string(boxes), to_string(inputs[2].shape));
  require(detections > 0 && suppression.most_kept > 0, "it is to detect nothing");
  require(std::ranges::all_of(divisors, [](float divisor) { return std::isnormal(divisor); }),
          "a scale of its boxes is zero or not a number");
  const TensorType list = {DType::Float32, {1, detections}};
  return {list.with_shape({1, detections, 4}), list, list, list.with_shape({1})};
}

std::string Detect::attributes() const {
  return suppression_text(suppression) + (by_class ? " of each class" : "");
}

}  // namespace strop
