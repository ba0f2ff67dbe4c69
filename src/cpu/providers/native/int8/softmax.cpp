#include <algorithm>
#include <array>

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

arithmetic::Multiplier reciprocal_of(const arithmetic::SoftmaxRule& rule, std::int64_t sum) {
  const auto [reciprocal, exponent] = arithmetic::softmax_divisor(sum);
  return shifting_right(reciprocal, 31 + exponent - rule.bits);
}

arithmetic::Multiplier reciprocal_of(const arithmetic::WideSoftmaxRule& rule, std::int64_t sum) {
  const auto [reciprocal, shift] = rule.divisor(sum);
  return shifting_right(reciprocal << (31 - ExponentialsCall::kWideShift), shift);
}

ProbabilitiesCall probabilities_by(const arithmetic::SoftmaxRule& rule) {
  return {.element_bytes = 1, .rescale = rule.rescale, .stage = rule.stage};
}

ProbabilitiesCall probabilities_by(const arithmetic::WideSoftmaxRule& /*rule*/) {
  return {.element_bytes = 2, .stage = {0, INT16_MIN, INT16_MAX}};
}

template <typename Element, auto RuleOf>
class Int8SoftmaxKernel final : public Kernel {
 public:
  Int8SoftmaxKernel(const Routines& routines, const StepResources& resources, const Node* node)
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
      for (std::int64_t row = rows.begin; row < rows.end; row += block_rows()) {
        run_block({row, std::min(row + block_rows(), rows.end)}, own);
      }
    });
  }

 private:
  // Each stage waits for the one before it, so several short rows take each stage together.
  static constexpr std::int64_t kMostRows = 16;
  std::int64_t block_rows() const {
    constexpr std::int64_t kBlockElements = 2048;
    return std::clamp<std::int64_t>(kBlockElements / length_, 1, kMostRows);
  }

  // Scratch holds a block's exponentials, and then a copy of rows whose elements lie apart.
  std::int64_t exponential_bytes() const {
    return round_up((block_rows() * length_ + routines_.lanes) * std::int64_t{sizeof(std::int32_t)},
                    kAlignment);
  }
  std::int64_t share_bytes() const {
    const std::int64_t copied = stride_ > 1 ? block_rows() * length_ + routines_.lanes : 0;
    return exponential_bytes() + round_up(copied * std::int64_t{sizeof(Element)}, kAlignment);
  }

  void run_block(Range rows, std::byte* scratch) const {
    auto* exponentials = reinterpret_cast<std::int32_t*>(scratch);
    const std::int64_t count = rows.size();
    const std::int64_t length = length_;
    const std::int64_t stride = stride_;
    if (stride == 1) {
      const std::int64_t first = rows.begin * length;
      return normalize(input_ + first, count, exponentials, output_ + first);
    }
    std::array<std::int64_t, kMostRows> firsts = {};
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      firsts[row - rows.begin] = row / stride * length * stride + row % stride;
    }
    auto* copy = reinterpret_cast<Element*>(scratch + exponential_bytes());
    for (std::int64_t i = 0; i < length; ++i) {
      const Element* from = input_ + i * stride;
      for (std::int64_t row = 0; row < count; ++row) copy[row * length + i] = from[firsts[row]];
    }
    normalize(copy, count, exponentials, copy);
    for (std::int64_t i = 0; i < length; ++i) {
      Element* to = output_ + i * stride;
      for (std::int64_t row = 0; row < count; ++row) to[firsts[row]] = copy[row * length + i];
    }
  }

  void normalize(const Element* input, std::int64_t rows, std::int32_t* exponentials,
                 Element* output) const {
    std::array<std::int64_t, kMostRows> sums = {};
    ExponentialsCall first = exponentials_by(rule_);
    first.count = length_;
    for (std::int64_t row = 0; row < rows; ++row) {
      first.input = input + row * length_;
      first.exponentials = exponentials + row * length_;
      sums[row] = routines_.int8_exponentials(first);
    }
    std::array<arithmetic::Multiplier, kMostRows> reciprocals;
    for (std::int64_t row = 0; row < rows; ++row)
      reciprocals[row] = reciprocal_of(rule_, sums[row]);
    ProbabilitiesCall second = probabilities_by(rule_);
    second.reciprocals = std::span(reciprocals).first(rows);
    second.count = length_;
    second.exponentials = exponentials;
    second.output = output;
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
