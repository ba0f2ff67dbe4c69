#include "arithmetic/softmax_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "ir/ops/normalization.h"

namespace strop::cpu::native {
namespace {

class Int8SoftmaxKernel final : public Kernel {
 public:
  Int8SoftmaxKernel(const Routines& /*routines*/, Resources& resources, const Node* node)
      : threads_(resources.threads),
        node_(*node),
        rule_(arithmetic::softmax_rule(*node)),
        length_(node->output().shape()[node->as<Softmax>().axis]),
        stride_(strides_of(node->output().shape())[node->as<Softmax>().axis]) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<std::int8_t>(node_.input(0));
    output_ = memory.write<std::int8_t>(node_.output());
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
  void normalize(const std::int8_t* row, std::int8_t* result) const {
    const std::int64_t end = length_ * stride_;
    std::int8_t max = INT8_MIN;
    for (std::int64_t i = 0; i < end; i += stride_) max = std::max(max, row[i]);
    std::int64_t sum = 0;
    for (std::int64_t i = 0; i < end; i += stride_) {
      sum +=
          arithmetic::rounding_shift(rule_.exponentials[max - row[i]], arithmetic::kSoftmaxSumBits);
    }
    const arithmetic::SoftmaxDivisor divisor = arithmetic::softmax_divisor(sum);
    for (std::int64_t i = 0; i < end; i += stride_) {
      result[i] =
          static_cast<std::int8_t>(rule_.probability(rule_.exponentials[max - row[i]], divisor));
    }
  }

  ThreadPool& threads_;
  const Node& node_;
  arithmetic::SoftmaxRule rule_;
  std::int64_t length_;
  std::int64_t stride_;
  const std::int8_t* input_ = nullptr;
  std::int8_t* output_ = nullptr;
};

}  // namespace

void consider_int8_softmax(const Request& request) {
  constexpr double kWorkPerElement = 100;
  const Node& node = request.node();
  if (!node.is<Softmax>() || !maps_int8_to_int8(node)) return;
  if (!request.need(!node.as<Softmax>().log, "it takes no logarithm")) return;
  request.offer<Int8SoftmaxKernel>({&node}, estimate_ns({kWorkPerElement * elements_touched(node)}),
                                   &node);
}

}  // namespace strop::cpu::native
