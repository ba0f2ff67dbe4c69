// TFLite finds only the greatest elements, along the last axis, and suppresses one class at a time.

#include <numeric>

#include "formats/tflite/detector.h"
#include "formats/tflite/legalize/rewrite.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

Term in_floats(Term x) { return x.value().type().is_quantized() ? x.apply(Dequantize{}) : x; }

// The least integer has no negative, so integers are turned around by -1 - x.
Term in_reverse_order(Term x) { return x.is_real() ? -x : x.scalar(-1) - x; }

// The rows (batch, class, box) for one class, and -1 in those past the last box that is kept.
Term rows_of_class(const Rewrite& rewrite, std::int64_t batch, std::int64_t label) {
  const Emitter& emitter = rewrite.emitter;
  Suppression rule = rewrite.node.as<NonMaxSuppression>().suppression;
  rule.most_kept = std::min(rule.most_kept, rewrite.operand(0).size(1));
  const Term boxes = in_floats(rewrite.operand(0).at(0, batch));
  const Term scores = in_floats(rewrite.operand(1).at(0, batch).at(0, label));
  const Terms kept = emitter.add(SuppressionOfOneClass{rule}, {boxes, scores});

  std::vector<std::int32_t> ranks(rule.most_kept);
  std::iota(ranks.begin(), ranks.end(), 0);
  const Term is_kept = emitter.constant(Tensor::of({rule.most_kept, 1}, ranks)) < kept[1];
  const Term group = emitter.integers({2}, {batch, label}).cast(DType::Int32);
  const Term rows = concat({group.broadcast({rule.most_kept, 2}), kept[0].unsqueeze(1)}, 1);
  return where(is_kept, rows, rows.scalar(-1));
}

}  // namespace

Value* legalize_top_k(const Rewrite& rewrite) {
  const auto& op = rewrite.node.as<TopK>();
  Term x = rewrite.operand().move_axis(op.axis, -1);
  const bool ascends = op.order == TopK::Order::Ascending;
  const bool has_kernel = runtimes_for(fb::Builtin::TOPK_V2, x.value().type()) != Runtimes::None;
  if (!x.is_real() && bits_of(x.dtype()) < bits_of(DType::Int32) && (ascends || !has_kernel)) {
    x = x.apply(Cast{DType::Int32});
  }
  const Terms found =
      rewrite.emitter.add(TopKWithElements{op.count}, {ascends ? in_reverse_order(x) : x});
  return &found[1].move_axis(-1, op.axis).cast(DType::Int64).value();
}

Value* legalize_non_max_suppression(const Rewrite& rewrite) {
  constexpr std::int64_t kMostClasses = 1000;
  const Shape& scores = rewrite.input(1).shape();
  require(scores[0] * scores[1] <= kMostClasses,
          "TFLite takes an operator for each class of each batch, and more than {} are too many. "
          "Cut the model before it with --outputs",
          kMostClasses);
  rewrite.notes.add("LiteRT repeats a box without any area, where ", rewrite.node,
                    " keeps it once");
  Terms parts;
  for (std::int64_t group = 0; group < scores[0] * scores[1]; ++group) {
    parts.push_back(rows_of_class(rewrite, group / scores[1], group % scores[1]));
  }
  Term rows = concat(parts, 0);
  if (parts.size() > 1) {
    // Equal elements keep their order, so this moves the rows of -1 to the end.
    const Term is_kept = (rows.at(1, 0) > -1).cast(DType::Int32);
    rows =
        rows.apply(Gather{0, Gather::Negative::OutOfRange}, {is_kept.apply(TopK{0, rows.size(0)})});
  }
  return &rows.cast(DType::Int64).value();
}

void dequantize_for_detectors(Graph& graph) {
  for (Node* node : graph.nodes<Detect>()) {
    const Emitter emitter(Builder(graph, *node));
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      node->set_input(i, in_floats(emitter.term(node->input(i))).value());
    }
  }
}

}  // namespace strop::formats::tflite
