#include <cmath>
#include <limits>

#include "arithmetic/fixed_point_functions.h"
#include "arithmetic/softmax_rule.h"
#include "arithmetic/wide_softmax_rule.h"
#include "ir/ops/normalization.h"
#include "reference/ops/elements.h"
#include "reference/ops/walk.h"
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

// Adds up `weigh` of each element's distance from its row's maximum. `for_sum` then gives the
// function from that distance to the result.
template <typename Weigh, typename ForSum>
Kernel integer_softmax(const Node& node, const Groups& rows, Weigh weigh, ForSum for_sum) {
  const DType from = node.input(0).dtype();
  const DType to = node.output().dtype();
  return [=](Inputs inputs, Outputs outputs) {
    rows.each([&](std::int64_t row) {
      const auto x = [&](std::int64_t i) { return load(from, inputs[0], row + i); };
      std::int64_t max = INT16_MIN;
      rows.members([&](std::int64_t i) { max = std::max(max, x(i)); });
      std::int64_t sum = 0;
      rows.members([&](std::int64_t i) { sum += weigh(max - x(i)); });
      if (sum == 0) return;
      const auto result = for_sum(sum);
      rows.members([&](std::int64_t i) { store(to, outputs[0], row + i, result(max - x(i))); });
    });
  };
}

template <typename Rule>
auto summed_exponential(const Rule& rule) {
  return [table = rule.exponentials](std::int64_t distance) {
    return arithmetic::rounding_shift(table[distance], arithmetic::kSoftmaxSumBits);
  };
}

Kernel byte_softmax(const Node& node, const Groups& rows) {
  const arithmetic::SoftmaxRule rule = arithmetic::softmax_rule(node);
  const auto for_sum = [rule](std::int64_t sum) {
    return [&rule, divisor = arithmetic::softmax_divisor(sum)](std::int64_t distance) {
      return rule.probability(rule.exponentials[distance], divisor);
    };
  };
  return integer_softmax(node, rows, summed_exponential(rule), for_sum);
}

Kernel byte_log_softmax(const Node& node, const Groups& rows) {
  constexpr std::int64_t kMaxRow = (1 << arithmetic::kSoftmaxSumBits) - 1;
  require(rows.size <= kMaxRow, "its rows have {} elements; the limit when quantized is {}",
          rows.size, kMaxRow);
  const arithmetic::LogSoftmaxRule rule = arithmetic::log_softmax_rule(node);
  const auto for_sum = [rule](std::int64_t sum) {
    return [&rule, log_sum = arithmetic::fixed_log(arithmetic::wrap32(sum))](
               std::int64_t distance) { return rule.log_probability(distance, log_sum); };
  };
  return integer_softmax(node, rows, summed_exponential(rule), for_sum);
}

Kernel wide_softmax(const Node& node, const Groups& rows) {
  const arithmetic::WideSoftmaxRule rule = arithmetic::wide_softmax_rule(node);
  const auto weigh = [rule](std::int64_t distance) { return rule.exponential(distance); };
  const auto for_sum = [rule](std::int64_t sum) {
    return [&rule, divisor = rule.divisor(sum)](std::int64_t distance) {
      return arithmetic::WideSoftmaxRule::probability(rule.exponential(distance), divisor);
    };
  };
  return integer_softmax(node, rows, weigh, for_sum);
}

}  // namespace

Kernel prepare_softmax(const Node& node) {
  const auto& op = node.as<Softmax>();
  const Groups rows(node.input(0).shape(), {op.axis});
  if (node.input(0).dtype() != node.output().dtype()) {
    for (const Value* value : {&node.input(0), &node.output()}) {
      require(value->type().is_quantized() && !value->quantization().is_per_channel(),
              "its {} values need one scale", name_of(value->dtype()));
    }
    return byte_softmax(node, rows);
  }
  const Domain domain = domain_of(node, 1);
  if (domain == Domain::Float) return float_softmax(op, rows);
  const DType dtype = node.input(0).dtype();
  require(domain == Domain::Quantized, "its {} input has no scale", name_of(dtype));
  if (dtype == DType::Int16) return wide_softmax(node, rows);
  return op.log ? byte_log_softmax(node, rows) : byte_softmax(node, rows);
}

}  // namespace strop::reference
