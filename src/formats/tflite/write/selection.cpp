// The operators that select by rank.

#include <cmath>

#include "formats/tflite/detector.h"
#include "formats/tflite/write/custom.h"
#include "formats/tflite/write/spellings.h"

namespace strop::formats::tflite {
namespace {

// The number for a runtime that does or does not take reaching a threshold for meeting it.
float number_for(const Threshold& threshold, bool is_inclusive) {
  if (threshold.is_inclusive == is_inclusive) return threshold.value;
  // LiteRT flushes subnormal numbers to zero.
  if (threshold.value == 0)
    return (is_inclusive ? 1.0F : -1.0F) * std::numeric_limits<float>::min();
  return std::nextafter(threshold.value, is_inclusive ? INFINITY : -INFINITY);
}

}  // namespace

Spelling spell_top_k(ModelWriter& writer, const Node& node) {
  return {fb::Builtin::TOPK_V2,
          {writer.tensor_of(node.input(0)),
           writer.add_integers({node.as<TopKWithElements>().count}, {})}};
}

Spelling spell_suppression(ModelWriter& writer, const Node& node) {
  const Suppression& rule = node.as<SuppressionOfOneClass>().suppression;
  return {fb::Builtin::NON_MAX_SUPPRESSION_V4,
          {writer.tensor_of(node.input(0)), writer.tensor_of(node.input(1)),
           writer.add_integers({rule.most_kept}, {}),
           writer.add_constant("iou_threshold", Tensor::scalar(number_for(rule.overlap, true))),
           writer.add_constant("score_threshold", Tensor::scalar(number_for(rule.score, false)))}};
}

Spelling spell_detector(ModelWriter& writer, const Node& node) {
  const auto& op = node.as<Detect>();
  CustomOptionValues options = {
      {"detections_per_class", op.suppression.most_kept},
      {"max_classes_per_detection", std::int64_t{1}},
      {"max_detections", op.detections},
      {"nms_iou_threshold", number_for(op.suppression.overlap, false)},
      {"nms_score_threshold", number_for(op.suppression.score, true)},
      {"num_classes", node.input(1).shape().back() - (op.has_background ? 1 : 0)},
      {"use_regular_nms", op.by_class}};
  for (size_t i = 0; i < kBoxDivisorOptions.size(); ++i) {
    options.emplace(kBoxDivisorOptions[i], op.divisors[i]);
  }
  std::vector<std::int32_t> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(writer.tensor_of(*input));
  return custom_spelling(std::string(kDetectorOperator), std::move(inputs), options);
}

}  // namespace strop::formats::tflite
