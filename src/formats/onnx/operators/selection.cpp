// The greatest elements, and non-maximum suppression.

#include "formats/lowering/selection.h"

#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

Terms top_k(Call& call) {
  const Term x = call.input();
  call.ignore({"sorted"});  // Without it any order is right.
  return top_elements(
      x, {.axis = x.resolve(call.integer("axis", -1)),
          .count = call.has("k") ? call.integer("k") : call.known_integer(1, "K"),
          .order = call.flag("largest", true) ? TopK::Order::Descending : TopK::Order::Ascending});
}

// As in onnxruntime, a box with a negative size overlaps nothing.
Term corners_around_centers(Term boxes) {
  const Term centers = boxes.slice(-1, 0, 2);
  const Term halves = boxes.slice(-1, 2, 2).clamp(0, INFINITY) * 0.5;
  const Term first_corners = centers - halves;
  return concat({first_corners, centers + halves}, -1);
}

Term non_max_suppression(Call& call) {
  const auto above = [&](size_t index, std::string_view name) {
    return Threshold{static_cast<float>(call.known_real(index, name)), false};
  };
  Suppression rule = {.overlap = {0, false}};
  if (call.has_input(2)) {
    rule.most_kept = std::max<std::int64_t>(call.known_integer(2, "max_output_boxes_per_class"), 0);
  }
  if (call.has_input(3)) rule.overlap = above(3, "iou_threshold");
  if (call.has_input(4)) rule.score = above(4, "score_threshold");
  const Term boxes = call.input(0);
  return (call.flag("center_point_box") ? corners_around_centers(boxes) : boxes)
      .apply(NonMaxSuppression{rule}, {call.input(1)});
}

constexpr auto kSelectionOperators = std::to_array<OnnxOperator>({
    {"NonMaxSuppression", non_max_suppression},
    {"TopK", top_k},
});

}  // namespace

OnnxFamily selection_operators() { return kSelectionOperators; }

}  // namespace strop::formats::onnx
