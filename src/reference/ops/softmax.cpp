#include <limits>

#include "ir/ops/normalization.h"
#include "reference/ops/elements.h"
#include "reference/ops/walk.h"
#include "reference/softmax_rule.h"
#include "support/error.h"

namespace strop::reference {
namespace {

Kernel float_softmax(const Softmax& op, const Groups& rows) {
  return [=](Inputs inputs, Outputs outputs) {
    rows.each([&](std::int64_t row) {
      const float* x = static_cast<const float*>(inputs[0]) + row;
      float* y = static_cast<float*>(outputs[0]) + row;
      float max = -std::numeric_limits<float>::infinity();
      rows.members([&](std::int64_t i) { max = std::max(max, op.beta * x[i]); });
      double sum = 0;
      rows.members([&](std::int64_t i) {
        y[i] = std::exp(op.beta * x[i] - max);
        sum += y[i];
      });
      const double log_sum = std::log(sum);
      rows.members([&](std::int64_t i) {
        y[i] = static_cast<float>(op.log ? op.beta * x[i] - max - log_sum : y[i] / sum);
      });
    });
  };
}

Kernel byte_softmax(const Node& node, const Groups& rows) {
  const DType dtype = node.output().dtype();
  return [=, rule = softmax_rule(node)](Inputs inputs, Outputs outputs) {
    rows.each([&](std::int64_t row) {
      std::int64_t max = INT8_MIN;
      rows.members([&](std::int64_t i) { max = std::max(max, load(dtype, inputs[0], row + i)); });
      const auto exponential = [&](std::int64_t i) {
        return rule.exponentials[max - load(dtype, inputs[0], row + i)];
      };
      std::int64_t sum = 0;
      rows.members([&](std::int64_t i) { sum += rounding_shift(exponential(i), kSoftmaxSumBits); });
      const SoftmaxDivisor divisor = softmax_divisor(std::max<std::int64_t>(sum, 1));
      rows.members([&](std::int64_t i) {
        store(dtype, outputs[0], row + i, rule.probability(exponential(i), divisor));
      });
    });
  };
}

}  // namespace

Kernel prepare_softmax(const Node& node) {
  const auto& op = node.as<Softmax>();
  const Groups rows(node.input(0).shape(), {op.axis});
  const Domain domain = domain_of(node, 1);
  if (domain == Domain::Float) return float_softmax(op, rows);
  const DType dtype = node.input(0).dtype();
  require(domain == Domain::Quantized, "its {} input has no scale", name_of(dtype));
  require(size_of(dtype) == 1 && !op.log, "it does not take {} elements", name_of(dtype));
  return byte_softmax(node, rows);
}

}  // namespace strop::reference
