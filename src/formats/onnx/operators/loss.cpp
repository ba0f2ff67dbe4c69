#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"
#include "ir/ops/normalization.h"

namespace strop::formats::onnx {
namespace {

// The classes lie along axis 1 of `log_probabilities`.
Term loss_of(Call& call, Term log_probabilities) {
  constexpr auto kNegative = Gather::Negative::OutOfRange;
  const Term zero = log_probabilities.scalar(0);
  Term labels = call.input(1).cast(DType::Int64);
  std::optional<Term> counts;
  if (call.has("ignore_index")) {
    const Term ignored = call.emitter().integers({}, {call.integer("ignore_index")});
    counts = labels.apply(Binary::Kind::NotEqual, ignored);
    labels = where(*counts, labels, labels.scalar(0));
  }

  Term losses = -take_along(log_probabilities, 1, labels.unsqueeze(1), kNegative).squeeze({1});
  Term weights = zero.scalar(1).broadcast(labels.shape());
  if (call.has_input(2)) {
    weights = call.input(2).apply(Gather{0, kNegative}, {labels});
    losses = losses * weights;
  }
  if (counts) {
    losses = where(*counts, losses, zero);
    weights = where(*counts, weights, zero);
  }

  const std::string reduction = call.text("reduction", "mean");
  if (reduction == "none") return losses;
  const Term total = losses.reduce(Reduce::Kind::Sum, losses.axes_from(0), false);
  if (reduction == "sum") return total;
  call.expect("reduction", "mean");
  return total / weights.reduce(Reduce::Kind::Sum, weights.axes_from(0), false);
}

Term likelihood_loss(Call& call) { return loss_of(call, call.input()); }

Terms cross_entropy_loss(Call& call) {
  const Term scores = call.input();
  const Term log_probabilities = scores.apply(Softmax{.axis = scores.resolve(1), .log = true});
  return {loss_of(call, log_probabilities), log_probabilities};
}

constexpr auto kLossOperators = std::to_array<OnnxOperator>({
    {"NegativeLogLikelihoodLoss", likelihood_loss},
    {"SoftmaxCrossEntropyLoss", cross_entropy_loss},
});

}  // namespace

OnnxFamily loss_operators() { return kLossOperators; }

}  // namespace strop::formats::onnx
