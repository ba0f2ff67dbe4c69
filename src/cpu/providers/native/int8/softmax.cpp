#include "arithmetic/softmax_rule.h"
#include "arithmetic/wide_softmax_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/int8_rows.h"
#include "ir/ops/normalization.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// A product of two positive numbers has 31 bits, so a longer shift leaves nothing of it.
arithmetic::Multiplier shifting_right(std::int32_t mantissa, int shift) {
  return shift > 31 ? arithmetic::Multiplier{} : arithmetic::Multiplier{mantissa, -shift};
}

ExponentialsCall exponentials_by(const arithmetic::SoftmaxRule& rule) {
  return {.element_bytes = 1,
          .by_distance = rule.exponentials.data(),
          .dropped_bits = arithmetic::kSoftmaxSumBits};
}

ExponentialsCall exponentials_by(const arithmetic::WideSoftmaxRule& rule) {
  return {.element_bytes = 2, .to_curve = rule.to_curve, .knots = rule.exp.knots.data()};
}

ProbabilitiesCall probabilities_by(const arithmetic::SoftmaxRule& rule, std::int64_t sum) {
  const auto [reciprocal, exponent] = arithmetic::softmax_divisor(sum);
  return {1, shifting_right(reciprocal, 31 + exponent - rule.bits), rule.rescale, rule.stage};
}

ProbabilitiesCall probabilities_by(const arithmetic::WideSoftmaxRule& rule, std::int64_t sum) {
  const auto [reciprocal, shift] = rule.divisor(sum);
  return {.element_bytes = 2,
          .reciprocal = shifting_right(reciprocal << (31 - ExponentialsCall::kWideShift), shift),
          .stage = {0, INT16_MIN, INT16_MAX}};
}

template <typename Element, auto RuleOf>
class Int8SoftmaxKernel final : public Kernel {
 public:
  Int8SoftmaxKernel(const Routines& routines, Resources& resources, const Node* node)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        rule_(RuleOf(*node)),
        length_(node->output().shape()[node->as<Softmax>().axis]),
        stride_(strides_of(node->output().shape())[node->as<Softmax>().axis]),
        rows_{0, node->output().type().elements() / length_},
        shares_(std::min<std::int64_t>(threads_.count(), rows_.size())) {}

  std::int64_t scratch_bytes() const override { return shares_ * share_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<Element>(node_.input(0));
    output_ = memory.write<Element>(node_.output());
    scratch_ = scratch;
  }

  void run() override {
    threads_.for_each(shares_, [&](std::int64_t share, int /*thread*/) {
      std::byte* own = scratch_ + share * share_bytes();
      const Range rows = rows_.part(share, shares_);
      for (std::int64_t row = rows.begin; row < rows.end; ++row) run_row(row, own);
    });
  }

 private:
  // Scratch holds a row's exponentials, and then a copy of a row whose elements lie apart.
  std::int64_t exponential_bytes() const {
    return round_up(length_ * std::int64_t{sizeof(std::int32_t)}, kAlignment);
  }
  std::int64_t share_bytes() const {
    const std::int64_t copy_bytes = stride_ > 1 ? length_ * std::int64_t{sizeof(Element)} : 0;
    return exponential_bytes() + round_up(copy_bytes, kAlignment);
  }

  void run_row(std::int64_t row, std::byte* scratch) const {
    auto* exponentials = reinterpret_cast<std::int32_t*>(scratch);
    if (stride_ == 1) {
      return normalize(input_ + row * length_, exponentials, output_ + row * length_);
    }
    const std::int64_t first = row / stride_ * length_ * stride_ + row % stride_;
    auto* copy = reinterpret_cast<Element*>(scratch + exponential_bytes());
    for (std::int64_t i = 0; i < length_; ++i) copy[i] = input_[first + i * stride_];
    normalize(copy, exponentials, copy);
    for (std::int64_t i = 0; i < length_; ++i) output_[first + i * stride_] = copy[i];
  }

  void normalize(const Element* row, std::int32_t* exponentials, Element* result) const {
    ExponentialsCall first = exponentials_by(rule_);
    first.count = length_;
    first.input = row;
    first.exponentials = exponentials;
    ProbabilitiesCall second = probabilities_by(rule_, routines_.int8_exponentials(first));
    second.count = length_;
    second.exponentials = exponentials;
    second.output = result;
    routines_.int8_probabilities(second);
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  decltype(RuleOf(node_)) rule_;
  std::int64_t length_;
  std::int64_t stride_;
  Range rows_;
  std::int64_t shares_;
  const Element* input_ = nullptr;
  Element* output_ = nullptr;
  std::byte* scratch_ = nullptr;
};

using ByteSoftmaxKernel = Int8SoftmaxKernel<std::int8_t, arithmetic::softmax_rule>;
using WideSoftmaxKernel = Int8SoftmaxKernel<std::int16_t, arithmetic::wide_softmax_rule>;

}  // namespace

void consider_int8_softmax(const Request& request) {
  constexpr double kWorkPerElement = 50;
  const Node& node = request.node();
  if (!node.is<Softmax>() || !keeps_quantized_type(node)) return;
  if (!request.need(!node.as<Softmax>().log, "it takes no logarithm")) return;
  const double cost_ns = estimate_ns({kWorkPerElement * elements_touched(node)});
  if (node.output().dtype() == DType::Int8) {
    request.offer<ByteSoftmaxKernel>({&node}, cost_ns, &node);
  } else {
    request.offer<WideSoftmaxKernel>({&node}, cost_ns, &node);
  }
}

}  // namespace strop::cpu::native
