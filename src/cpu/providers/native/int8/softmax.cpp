#include "arithmetic/softmax_rule.h"
#include "arithmetic/wide_softmax_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "ir/ops/normalization.h"

namespace strop::cpu::native {
namespace {

// int8's rule, in the words of int16's.
struct ByteSoftmaxRule {
  arithmetic::SoftmaxRule rule;

  std::int32_t exponential(std::int64_t distance) const { return rule.exponentials[distance]; }
  static arithmetic::SoftmaxDivisor divisor(std::int64_t sum) {
    return arithmetic::softmax_divisor(sum);
  }
  std::int32_t probability(std::int32_t exponential, arithmetic::SoftmaxDivisor divisor) const {
    return rule.probability(exponential, divisor);
  }
};

template <typename Element>
auto softmax_rule_for(const Node& node) {
  if constexpr (sizeof(Element) == 1) {
    return ByteSoftmaxRule{arithmetic::softmax_rule(node)};
  } else {
    return arithmetic::wide_softmax_rule(node);
  }
}

template <typename Element>
class Int8SoftmaxKernel final : public Kernel {
 public:
  Int8SoftmaxKernel(const Routines& /*routines*/, Resources& resources, const Node* node)
      : threads_(resources.threads),
        node_(*node),
        rule_(softmax_rule_for<Element>(*node)),
        length_(node->output().shape()[node->as<Softmax>().axis]),
        stride_(strides_of(node->output().shape())[node->as<Softmax>().axis]) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<Element>(node_.input(0));
    output_ = memory.write<Element>(node_.output());
  }

  void run() override {
    share_out(threads_, node_.output().type().elements() / length_, length_, [&](Range rows) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const std::int64_t first = row / stride_ * length_ * stride_ + row % stride_;
        normalize(input_ + first, output_ + first);
      }
    });
  }

 private:
  void normalize(const Element* row, Element* result) const {
    constexpr int kDroppedBits = sizeof(Element) == 1 ? arithmetic::kSoftmaxSumBits : 0;
    const std::int64_t end = length_ * stride_;
    Element max = row[0];
    for (std::int64_t i = 0; i < end; i += stride_) max = std::max(max, row[i]);
    std::int64_t sum = 0;
    for (std::int64_t i = 0; i < end; i += stride_) {
      sum += arithmetic::rounding_shift(rule_.exponential(max - row[i]), kDroppedBits);
    }
    const auto divisor = rule_.divisor(sum);
    for (std::int64_t i = 0; i < end; i += stride_) {
      result[i] = static_cast<Element>(rule_.probability(rule_.exponential(max - row[i]), divisor));
    }
  }

  ThreadPool& threads_;
  const Node& node_;
  decltype(softmax_rule_for<Element>(node_)) rule_;
  std::int64_t length_;
  std::int64_t stride_;
  const Element* input_ = nullptr;
  Element* output_ = nullptr;
};

}  // namespace

void consider_int8_softmax(const Request& request) {
  constexpr double kWorkPerElement = 100;
  const Node& node = request.node();
  if (!node.is<Softmax>() || !keeps_quantized_type(node)) return;
  if (!request.need(!node.as<Softmax>().log, "it takes no logarithm")) return;
  const double cost_ns = estimate_ns({kWorkPerElement * elements_touched(node)});
  if (node.output().dtype() == DType::Int8) {
    request.offer<Int8SoftmaxKernel<std::int8_t>>({&node}, cost_ns, &node);
  } else {
    request.offer<Int8SoftmaxKernel<std::int16_t>>({&node}, cost_ns, &node);
  }
}

}  // namespace strop::cpu::native
