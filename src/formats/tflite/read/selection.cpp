// The greatest elements, non-maximum suppression, and the end of a single-shot detector.

#include "formats/lowering/selection.h"

#include "formats/tflite/detector.h"
#include "formats/tflite/read/custom_options.h"
#include "formats/tflite/read/translations.h"
#include "ir/ops/movement.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void read_top_k(const Operation& op) {
  const Emitter emitter(op.builder);
  const Term x = emitter.term(op.input(0));
  const Terms found = top_elements(x, {x.resolve(-1), op.integer(1)});
  op.set_output(found[0].value());
  op.set_output(found[1].cast(op.output_type(1).dtype).value(), 1);
}

float known_float(const Operation& op, size_t index) {
  const Tensor* constant = op.input(index).constant();
  require(constant != nullptr && constant->type().elements() == 1,
          "'{}' must be one number that is known before the model runs. If it is an input, give it "
          "with --const",
          op.scope.name(op.input_tensor(index)));
  return constant->to_floats().front();
}

// Version 5 can lower scores in place of dropping boxes, and gives the scores too. Both versions
// fill their results with zeros.
void read_suppression(const Operation& op, bool gives_scores) {
  const Emitter emitter(op.builder);
  const Term boxes = emitter.term(op.input(0));
  const Term scores = emitter.term(op.input(1));
  require(boxes.is_real() && scores.is_real(), "it is supported only in float32");
  require(!gives_scores || known_float(op, 5) == 0,
          "soft suppression is not supported. Export the model with soft_nms_sigma=0");
  const Suppression rule = {.score = {known_float(op, 4), false},
                            .overlap = {known_float(op, 3), true},
                            .most_kept = op.integer(2)};
  const Term rows = boxes.unsqueeze(0).apply(NonMaxSuppression{rule}, {scores.reshape({1, 1, -1})});
  const Term column = rows.at(1, NonMaxSuppression::kColumns - 1).cast(DType::Int32);
  const Term filled =
      column.apply(Pad{{0}, {rule.most_kept - column.size(0)}, Pad::Mode::Constant, -1});
  const Term is_kept = filled > -1;
  const Term positions = filled.apply(Binary::Kind::Max, 0);
  op.set_output(positions.value());
  if (gives_scores) {
    const Term picked = scores.apply(Gather{}, {positions});
    op.set_output(where(is_kept, picked, scores.scalar(0)).value(), 1);
  }
  const Term count = is_kept.cast(DType::Int32).reduce(Reduce::Kind::Sum, {0}, false);
  op.set_output(count.value(), gives_scores ? 2 : 1);
}

// Converters leave options of their own among the operator's, and the runtimes pass over them.
void read_detector(const Operation& op) {
  constexpr std::int64_t kUsualDetectionsPerClass = 100;
  const CustomOptions options(op.stored);
  require(
      options.integer("max_classes_per_detection") == 1,
      "LiteRT and TFLite Micro disagree on more than one class for a box. Export the model with "
      "max_classes_per_detection=1");
  const auto threshold = [&](std::string_view name, bool is_inclusive) {
    return Threshold{static_cast<float>(options.real(name)), is_inclusive};
  };
  Detect detect = {.suppression = {threshold("nms_score_threshold", true),
                                   threshold("nms_iou_threshold", false)},
                   .detections = options.integer("max_detections"),
                   .by_class = options.has("use_regular_nms") && options.truth("use_regular_nms")};
  detect.suppression.most_kept = detect.detections;
  if (detect.by_class) {
    const bool is_given = options.has("detections_per_class");
    detect.suppression.most_kept =
        std::min(detect.detections,
                 is_given ? options.integer("detections_per_class") : kUsualDetectionsPerClass);
  }
  for (size_t i = 0; i < kBoxDivisorOptions.size(); ++i) {
    detect.divisors[i] = static_cast<float>(options.real(kBoxDivisorOptions[i]));
  }
  const Value& scores = op.input(1);
  require(scores.rank() == 3, "its scores are {}, and must be [1,N,C]", to_string(scores.shape()));
  const std::int64_t columns = scores.shape().back();
  detect.has_background = options.integer("num_classes", columns - 1, columns) < columns;

  const Node& node = op.builder.add_node(detect, op.inputs());
  for (size_t i = 0; i < node.outputs().size(); ++i) op.set_output(node.output(i), i);
}

}  // namespace

Translations selection_translations() {
  return {
      {"NON_MAX_SUPPRESSION_V4", [](const Operation& op) { read_suppression(op, false); }},
      {"NON_MAX_SUPPRESSION_V5", [](const Operation& op) { read_suppression(op, true); }},
      {kDetectorOperator, read_detector},
      {"TOPK_V2", read_top_k},
  };
}

}  // namespace strop::formats::tflite
